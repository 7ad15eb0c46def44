#include "tracer/events/plain_transfer.h"

/* Moves the file's position if the call uses it. Returns false if the offset needs more thought. */
static bool find_offset(const struct call_plan *plan, struct open_file *file,
                        const struct finished_call *call, int64_t *offset)
{
    if (plan->position_index >= 0) {
        *offset = (int64_t)call->arguments[plan->position_index];
        return *offset >= 0;
    }
    if (file->kind > FILE_SEEKABLE) {
        *offset = UNKNOWN;
        return true;
    }
    *offset = file->position;
    if (file->kind != FILE_SEEKABLE || file->foreign || file->movers > 0 || *offset == UNKNOWN ||
        *offset > INT64_MAX - call->result)
        return false;
    file->position += call->result;
    return true;
}

bool plain_transfer_log(struct observer *observer, struct actor *actor,
                        const struct finished_call *call)
{
    const struct call_plan *plan = &observer->plans[call->number];
    int fd = (int)call->arguments[0];
    struct open_file *file = plan->is_plain_transfer ? fd_table_get(actor->files, fd) : NULL;
    struct record *whole = &actor->plain_transfer;
    struct call_record *record = &whole->call;
    if (!file || file->appends || file->is_stdout || call->result < 0 ||
        !observer_wants_file(observer, file) || !find_offset(plan, file, call, &record->offset))
        return false;

    whole->time = call->start;
    whole->process = actor->account->number;
    whole->pid = actor->account->pid;
    whole->tid = actor->tid;
    record->number = call->number;
    record->flags = actor->call_flags;
    record->duration = call->end - call->start;
    record->result = record->bytes = call->result;
    record->fd = record->arguments[0] = fd;
    record->arguments[1] = call->arguments[1] != 0;
    record->arguments[2] = (int64_t)call->arguments[2];
    record->transfer = plan->row->role == ROLE_READ ? TRANSFER_READ : TRANSFER_WRITE;
    record->path = file->name;
    record->file = file->id;
    account_add_logged(actor->account, record);
    journal_add(observer->journal, whole);
    return true;
}

bool plain_transfer_repeat(struct observer *observer, struct actor *actor, int64_t stride,
                           const struct call_time *times, size_t count)
{
    struct call_record *last = &actor->plain_transfer.call;
    bool uses_position = observer->plans[last->number].position_index < 0;
    struct repeats repeats = {&actor->plain_transfer, stride, count, times};
    if (uses_position)
        repeats.stride = last->offset == UNKNOWN ? 0 : last->bytes;
    struct open_file *file = fd_table_get(actor->files, (int)last->fd);
    int64_t moved;
    if (__builtin_mul_overflow(repeats.stride, count, &moved) ||
        (uses_position && moved > 0 && file->position > INT64_MAX - moved) ||
        !journal_add_repeats(observer->journal, &repeats))
        return false;
    account_add_repeats(actor->account, &repeats);
    last->offset = (int64_t)((uint64_t)last->offset + moved);
    if (uses_position)
        file->position += moved;
    return true;
}
