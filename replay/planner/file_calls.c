/* Calls on an open file, and the order of those that reach the same bytes. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/uio.h>

#include "filters/syscall.h"
#include "replay/planner/state.h"
#include "reports/reader/transfer.h"

static int64_t request_size(int64_t size)
{
    return size < REQUEST_SIZE_MAX ? quantity(size) : REQUEST_SIZE_MAX;
}

static struct interval from(int64_t offset)
{
    return (struct interval){offset, INT64_MAX};
}

struct mark call_add_resizing(struct job_call *call, struct content *content, int64_t size)
{
    struct track *track = call_begin(call);
    track_wait(track, content->resized, FOR_ORDER, call->span.first);
    crowd_await(&content->writers, track, from(size), FOR_ORDER, call->span);
    crowd_await(&content->readers, track, from(size), FOR_ORDER, call->span);
    crowd_await(&content->end_readers, track, EVERYWHERE, FOR_ORDER, call->span);
    content_truncate(&call->planner->contents, content, size);
    if (!size) {
        crowd_release(&content->writers);
        crowd_release(&content->readers);
    }
    crowd_release(&content->end_readers);
    return content->resized = call_add_step(call);
}

void content_note_write(struct planner *planner, struct content *content, struct mark mark,
                        struct interval range)
{
    crowd_add(&content->writers, &planner->tracks, mark, range);
    if (range.last >= content->size)
        content->extended = mark;
}

/* Where threads raced, the run has no offset. Any order of theirs then covers the same bytes. */
static void locate(struct job_call *call, struct opening *opening, int64_t bytes)
{
    const struct call_record *record = call->record;
    struct step *step = &call->step;
    const struct syscall *row = syscall_row(record->number);
    bool has_offset = call_is_request(record) || row->arguments[3] == ARG_POSITION;
    bool appends =
        step->action == DO_WRITE && (opening->flags & O_APPEND || step->flags & RWF_APPEND);
    step->flags &= RWF_DSYNC | RWF_SYNC | RWF_APPEND;
    step->mode = appends ? AT_END : has_offset ? AT_OFFSET : AT_POSITION;
    step->offset = record->offset != UNKNOWN ? quantity(record->offset)
                   : appends                 ? opening->content->size
                                             : opening->position;
    if (!has_offset || record->offset == UNKNOWN)
        opening->position = quantity(step->offset + bytes);
    if ((uint64_t)step->size > call->planner->largest_transfer)
        call->planner->largest_transfer = step->size;
}

static enum outcome plan_read(struct job_call *call, struct opening *opening)
{
    const struct call_record *record = call->record;
    struct step *step = &call->step;
    bool is_known = record->bytes != UNKNOWN;
    int64_t asked = request_size(call_size_asked(record));
    int64_t bytes = is_known ? request_size(record->bytes) : asked;
    if (call->may_be_put_off && bytes &&
        content_is_surprising(opening->content, quantity(record->offset) + bytes))
        return PUT_OFF;
    /* A pipe, or a copy into one, may give less than there is. */
    bool is_exact = asked < bytes || record->offset == UNKNOWN ||
                    syscall_row(record->number)->role == ROLE_COPY;
    step->size = is_exact ? bytes : asked;
    step->expected = is_known ? bytes : ANY_RESULT;
    opening_prepare(call, opening);
    locate(call, opening, bytes);

    struct content *content = opening->content;
    struct track *track = call->thread->track;
    struct interval range = {step->offset, step->offset + bytes};
    if (bytes)
        content_note_size(&call->planner->contents, content, range.last);
    bool is_old = content->may_be_input && range.last <= content->first_size;
    content->is_read |= is_old && bytes;
    call->planner->input_bytes_read += is_old ? (double)bytes : 0;
    track_wait(track, content->resized, FOR_INPUT, call->span.first);
    crowd_await(&content->writers, track, range, FOR_INPUT, call->span);
    if (!is_old && (bytes < step->size || !crowd_covers(&content->writers, range)))
        track_wait(track, content->extended, FOR_ORDER, call->span.first);
    if (step->size > track->writer.entry.largest_read)
        track->writer.entry.largest_read = step->size;

    bool meets_end = bytes < step->size;
    struct mark mark = call_is_request(record)
                           ? call_add_request(call, content, (struct interval){0})
                           : call_add_step(call);
    crowd_add(&content->readers, &call->planner->tracks, mark, range);
    if (meets_end)
        crowd_add(&content->end_readers, &call->planner->tracks, mark, from(range.last));
    opening_note_use(call, opening, mark);
    return PLANNED;
}

static enum outcome plan_write(struct job_call *call, struct opening *opening)
{
    const struct call_record *record = call->record;
    struct step *step = &call->step;
    if (call->may_be_put_off && opening->flags & O_APPEND &&
        record->offset > opening->content->size)
        return PUT_OFF;
    step->expected = step->size =
        request_size(record->bytes != UNKNOWN ? record->bytes : call_size_asked(record));
    opening_prepare(call, opening);
    locate(call, opening, step->size);

    struct content *content = opening->content;
    struct track *track = call->thread->track;
    struct interval range = {step->offset, step->offset + step->size};
    track_wait(track, content->resized, FOR_ORDER, call->span.first);
    if (step->mode == AT_END) {
        content_note_size(&call->planner->contents, content, range.first);
        content->is_measured |= record->offset != UNKNOWN;
        content->appended = quantity(content->appended + step->size);
        track_wait(track, content->extended, FOR_ORDER, call->span.first);
    }
    if (content->end_readers.count)
        crowd_await(&content->end_readers, track, range, FOR_ORDER, call->span);
    if (step->size)
        content_grow(&call->planner->contents, content, range.last, step->size);
    struct mark mark =
        call_is_request(record) ? call_add_request(call, content, range) : call_add_step(call);
    content_note_write(call->planner, content, mark, range);
    opening_note_use(call, opening, mark);
    return PLANNED;
}

/* A range may count from the position or the end, and backwards. */
static void locate_lock(struct job_call *call, const struct opening *opening)
{
    struct flock lock;
    memcpy(&lock, call->record->texts[2].data, sizeof lock);
    int64_t base = lock.l_whence == SEEK_CUR   ? opening->position
                   : lock.l_whence == SEEK_END ? opening->content->size
                                               : 0;
    uint64_t back = lock.l_len < 0 ? -(uint64_t)lock.l_len : 0;
    call->step.offset = quantity((int64_t)((uint64_t)base + lock.l_start - back));
    call->step.size = quantity(back ? (int64_t)back : lock.l_len);
}

/* Locks are taken in the order in which the job got them, so each is free when its turn comes. */
static enum outcome plan_lock(struct job_call *call, struct opening *opening)
{
    const struct step *step = &call->step;
    bool is_flock = step->action == DO_LOCK_FILE;
    bool only_asks = !is_flock && (step->flags == F_GETLK || step->flags == F_OFD_GETLK);
    bool takes = !only_asks && (is_flock ? !(step->mode & LOCK_UN) : step->mode != F_UNLCK);
    if (takes && call->may_be_put_off)
        return PUT_OFF;
    if (!is_flock)
        locate_lock(call, opening);
    struct interval range = step->size ? (struct interval){step->offset, step->offset + step->size}
                                       : from(step->offset);
    opening_prepare(call, opening);
    if (takes)
        crowd_await(&opening->content->lockers, call->thread->track, range, FOR_ORDER, call->span);
    struct mark mark = call_add_step(call);
    if (!only_asks)
        crowd_add(&opening->content->lockers, &call->planner->tracks, mark, range);
    opening->has_locked |= takes;
    opening_note_use(call, opening, mark);
    return PLANNED;
}

static struct mark add_allocation(struct job_call *call, struct content *content)
{
    const struct step *step = &call->step;
    struct interval range = {step->offset, step->offset + step->size};
    struct track *track = call->thread->track;
    track_wait(track, content->resized, FOR_ORDER, call->span.first);
    crowd_await(&content->end_readers, track, range, FOR_ORDER, call->span);
    if (!(step->mode & FALLOC_FL_KEEP_SIZE))
        content_grow(&call->planner->contents, content, range.last, step->size);
    struct mark mark = call_add_step(call);
    content_note_write(call->planner, content, mark, range);
    return mark;
}

/* What a call has found out about the size of its file, or -1. */
static int64_t size_found(const struct job_call *call, bool *is_directory)
{
    const struct call_record *record = call->record;
    if (call->step.action == DO_SEEK && call->step.mode == SEEK_END && !record->arguments[1])
        return quantity(record->result);
    return call->step.action == DO_STAT ? call_status_size(record, is_directory) : -1;
}

static enum outcome plan_other(struct job_call *call, struct opening *opening)
{
    struct step *step = &call->step;
    bool is_directory = step->action == DO_LIST;
    int64_t size = size_found(call, &is_directory);
    if (call->may_be_put_off && content_is_surprising(opening->content, size))
        return PUT_OFF;
    opening_prepare(call, opening);
    struct content *content = opening->content;
    content_note_size(&call->planner->contents, content, size);
    content->is_measured |= size >= 0;
    if (is_directory && content->name) {
        content->name->is_directory |= content->name->was_there;
        if (step->action == DO_LIST)
            crowd_await(&content->name->users, call->thread->track, EVERYWHERE, FOR_ORDER,
                        call->span);
    }
    if (step->action == DO_SEEK)
        opening->position = step->offset = quantity(call->record->result);
    if (step->action == DO_SET_FLAGS)
        opening->flags = (opening->flags & ~O_APPEND) | (step->flags & O_APPEND);
    bool is_queued =
        call_is_request(call->record) && (step->action == DO_SYNC || step->action == DO_SYNC_DATA);
    opening_note_use(call, opening,
                     step->action == DO_TRUNCATE   ? call_add_resizing(call, content, step->size)
                     : step->action == DO_ALLOCATE ? add_allocation(call, content)
                     : is_queued ? call_add_request(call, content, (struct interval){0})
                                 : call_add_step(call));
    return PLANNED;
}

enum outcome plan_file_call(struct job_call *call, struct opening *opening)
{
    enum action action = call->step.action;
    bool is_lock = action == DO_LOCK_RANGE || action == DO_LOCK_FILE;
    if (call->error && action != DO_GET_ATTRIBUTE) {
        /* The tries for a lock are waiting, which the order of the locks stands for. */
        if (!is_lock || (call->error != EAGAIN && call->error != EACCES))
            call_omit(call, "calls that failed");
        return PLANNED;
    }
    return action == DO_READ    ? plan_read(call, opening)
           : action == DO_WRITE ? plan_write(call, opening)
           : is_lock            ? plan_lock(call, opening)
                                : plan_other(call, opening);
}
