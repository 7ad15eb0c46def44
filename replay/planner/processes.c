/* The job's processes and threads. Only those that touch the app's files, or pass on a wait, are
 * replayed: the time of the others is somebody's computing. */
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "replay/planner/state.h"
#include "reports/reader/transfer.h"

static uint64_t key_of(const struct stream *stream, int64_t number)
{
    return hash_number(stream->index, number);
}

struct process *process_of(struct planner *planner, const struct event *event)
{
    uint64_t key = key_of(event->stream, event->record->process);
    if (planner->recent_process && planner->recent_process->key == key)
        return planner->recent_process;
    struct process *process = int_map_enter(&planner->processes, key, sizeof *process);
    if (!process->planner)
        *process = (struct process){planner, key, .rank = event->stream->rank,
                                    .place = run_rank_place(planner->run, event->stream->rank)};
    return planner->recent_process = process;
}

void process_start(struct planner *planner, const struct event *event)
{
    struct process *child = process_of(planner, event);
    child->parent_key = key_of(event->stream, event->record->process_start.parent);
    struct process *parent = int_map_get(&planner->processes, child->parent_key);
    if (!parent || parent == child || child->openings.count)
        return;
    crowd_condense(&parent->reaped, &planner->tracks);
    crowd_add_all(&child->origin, &planner->tracks, &parent->origin);
    crowd_add_all(&child->origin, &planner->tracks, &parent->reaped);
    crowd_add(&child->origin, &planner->tracks, parent->latest, EVERYWHERE);
    openings_inherit(child, parent);
}

void process_end(struct process *process, int64_t time)
{
    struct planner *planner = process->planner;
    int_map_remove(&planner->processes, process->key);
    planner->recent_process = NULL;
    struct process *parent = int_map_get(&planner->processes, process->parent_key);
    INT_MAP_FOR_EACH (struct thread, thread, &process->threads)
        requests_reap_all(thread, time);
    openings_close_all(process, time);
    INT_MAP_FOR_EACH (struct thread, thread, &process->threads) {
        if (parent)
            crowd_add(&parent->reaped, &planner->tracks, thread->track->last, EVERYWHERE);
        track_rest(thread->track);
    }
    if (parent)
        crowd_add_all(&parent->reaped, &planner->tracks, &process->reaped);
    crowd_release(&process->origin);
    crowd_release(&process->reaped);
    int_map_clear(&process->collectives_entered, free);
    process->has_ended = true;
    /* The agenda and the circles may still point at one that has threads. */
    if (process->last_track)
        planner->tracks.all[process->last_track->writer.entry.process]->writer.entry.slots =
            process->slots;
    else
        free(process);
}

void process_note_held(struct process *process, const struct event *event)
{
    const struct record *record = event->record;
    int64_t duration = quantity(record->held.duration);
    struct thread *thread = int_map_get(&process->threads, record->tid);
    if (thread)
        track_discount(thread->track, duration, quantity(quantity(event->time) + duration));
    else if (record->tid == record->pid)
        process->held = quantity(process->held + duration);
}

/* Recording a call lengthens the gap after it: by no more than the shortest such gap, and by no
 * more than the planner first assumes. */
static void discount_recording(struct thread *thread, int64_t time)
{
    struct track *track = thread->track;
    int64_t *cost = &thread->process->planner->recording_cost[thread->has_just_opened];
    int64_t gap = time - thread->attendee.last_call.end;
    if (gap > 0 && gap < *cost)
        *cost = gap;
    track_discount(track, *cost, time);
}

static void destroy_thread(void *thread)
{
    free(((struct thread *)thread)->free_slots);
    free(thread);
}

static void destroy_circle(void *circle)
{
    circle_release(circle);
    free(circle);
}

void processes_release(struct planner *planner)
{
    for (size_t i = 0; i < planner->player_count; i++) {
        int_map_clear(&planner->players[i]->threads, destroy_thread);
        free(planner->players[i]);
    }
    free(planner->players);
    int_map_clear(&planner->processes, NULL);
    int_map_clear(&planner->rank_circles, destroy_circle);
    circle_release(&planner->job_circle);
}

static void resume(struct thread *thread, int64_t time)
{
    struct process *process = thread->process;
    if (process->reaped.count) {
        crowd_await(&process->reaped, thread->track, EVERYWHERE, FOR_CAUSE,
                    (struct interval){time, time});
        crowd_release(&process->reaped);
    }
    thread->attendee.uses_mpi = process->uses_mpi;
    if (process->planner->infers_meetings || thread->attendee.waits_in == CIRCLE_OF_RANK)
        attendee_resume(&thread->attendee, time);
}

static void start_thread(struct thread *thread, struct process *process, bool is_main, int64_t time)
{
    struct planner *planner = process->planner;
    if (!process->last_track)
        ARRAY_APPEND(planner->players, planner->player_count, process);
    planner->threads++;
    thread->process = process;
    struct track *track = track_create(&planner->tracks, process->place, process->last_track);
    thread->track = process->last_track = track;
    struct circle *circles[] = {[CIRCLE_OF_RANK] = int_map_enter(
                                    &planner->rank_circles, process->rank, sizeof(struct circle)),
                                [CIRCLE_OF_JOB] = &planner->job_circle};
    attendee_start(&thread->attendee, track, circles, is_main ? CIRCLE_OF_JOB : CIRCLE_OF_RANK);

    track_wait(track, (struct mark){GATE_TRACK, 1, planner->time.first}, FOR_CAUSE, time);
    crowd_await(&process->origin, track, EVERYWHERE, FOR_CAUSE, (struct interval){time, time});
    crowd_release(&process->origin);
    if (!is_main && process->latest.end <= time)
        track_wait(track, process->latest, FOR_CAUSE, time);
    track_discount(track, is_main ? process->held : 0, time);
    resume(thread, time);
    /* Players are started in the order of their tracks, each when an earlier one has made a step.
     * So a first step must not be put off until after later tracks have been made. */
    process->latest = track_add_moment(track, time);
}

struct thread *thread_of(struct process *process, const struct record *record, int64_t time)
{
    struct thread *thread = int_map_enter(&process->threads, record->tid, sizeof *thread);
    if (!thread->track)
        start_thread(thread, process, record->tid == record->pid, time);
    return process->recent_thread = thread;
}

struct track *call_begin(struct job_call *call)
{
    if (!call->thread) {
        call->thread = thread_of(call->process, call->event->record, call->span.first);
        discount_recording(call->thread, call->span.first);
        resume(call->thread, call->span.first);
    }
    return call->thread->track;
}

struct mark call_add_step(struct job_call *call)
{
    struct planner *planner = call->planner;
    struct mark mark = track_add(call_begin(call), &call->step, call->span);
    enum action action = call->step.action;
    attendee_note_call(&call->thread->attendee, call->span,
                       action == DO_CLOSE || action >= DO_MAKE_DIRECTORY ||
                           (action >= DO_SYNC && action <= DO_TRUNCATE));
    if (call->thread->collective)
        crowd_add(call->thread->collective, &planner->tracks, mark, EVERYWHERE);
    call->thread->has_just_opened = action == DO_OPEN && call->step.slot;
    planner->calls++;
    if (mark.end > planner->last_call_end)
        planner->last_call_end = mark.end;
    return call->process->latest = mark;
}
