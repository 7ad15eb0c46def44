/* Asynchronous requests. Each is submitted when the job's was, and where the job saw a completion
 * the thread waits until as few are under way as then. So the depth is the job's on any storage. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "filters/syscall.h"
#include "replay/planner/state.h"
#include "reports/reader/transfer.h"

struct request {
    struct thread *thread;
    struct content *content;
    struct interval written;
};

static struct mark add_reaping(struct thread *thread, int64_t time)
{
    struct process *process = thread->process;
    struct track *track = thread->track;
    /* A program that reaps without a system call may have been computing all the while. */
    int64_t start =
        process->waits.last >= time && process->waits.first <= time ? process->waits.first : time;
    struct step step = {DO_REAP, .size = thread->requests};
    struct mark mark = track_add(track, &step, (struct interval){start, time});
    attendee_note_call(&thread->attendee, (struct interval){start, time}, !thread->requests);
    if (mark.end > process->planner->last_call_end)
        process->planner->last_call_end = mark.end;
    return mark;
}

static void complete(void *item, int64_t time)
{
    struct request *request = item;
    struct thread *thread = request->thread;
    struct planner *planner = thread->process->planner;
    if (!thread->process->has_ended) {
        thread->requests--;
        struct mark mark = add_reaping(thread, time);
        if (request->written.last)
            content_note_write(planner, request->content, mark, request->written);
    }
    content_let_go(&planner->contents, request->content);
    free(request);
}

struct mark call_add_request(struct job_call *call, struct content *content,
                             struct interval written)
{
    const struct call_record *record = call->record;
    struct thread *thread = call->thread;
    struct plan_track *entry = &thread->track->writer.entry;
    struct step *step = &call->step;
    bool joins =
        record->request ? call->span.first < thread->track->ready : record->flags & CALL_CONTINUES;
    step->mode = step->action;
    step->action = DO_SUBMIT;
    step->flags = (record->request ? REQUEST_USES_URING : 0) | (joins ? REQUEST_JOINS_BATCH : 0);
    if (++thread->requests > entry->depth && entry->depth < DEPTH_MAX)
        entry->depth = thread->requests;
    if (record->latency > 0) {
        content->holders++;
        agenda_add(&call->planner->agenda, call->span.first + quantity(record->latency), complete,
                   copy_bytes(&(struct request){thread, content, written}, sizeof(struct request)));
    } else {
        thread->untimed_requests++;
    }
    return call_add_step(call);
}

void requests_note_wait(struct job_call *call)
{
    struct process *process = call->process;
    /* A completion is stamped a little after the call that fetched it, or on another clock. */
    process->waits = (struct interval){call->span.first, call->span.last + 1000};
    /* A run of format 1 has no completion times, but says how many each wait fetched. */
    struct thread *thread = int_map_get(&process->threads, call->event->record->tid);
    thread = thread && thread->untimed_requests ? thread : process->recent_thread;
    if (!thread || !thread->untimed_requests || call->record->result <= 0 ||
        syscall_row(call->record->number)->role != ROLE_AIO_REAP)
        return;
    uint32_t count = call->record->result < thread->untimed_requests ? call->record->result
                                                                     : thread->untimed_requests;
    thread->untimed_requests -= count;
    thread->requests -= count;
    add_reaping(thread, call->span.last);
}

void requests_reap_all(struct thread *thread, int64_t time)
{
    if (!thread->requests)
        return;
    thread->requests = 0;
    add_reaping(thread, thread->track->ready < time ? thread->track->ready : time);
}
