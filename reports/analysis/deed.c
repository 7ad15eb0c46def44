#include "reports/analysis/deed.h"

#include <fcntl.h>
#include <sys/file.h>

#include "reports/reader/transfer.h"

static bool can_wait_for_lock(const struct call_record *call, const struct syscall *row)
{
    int64_t command = call->arguments[1];
    if (row->arguments[1] == ARG_FLOCK_OPERATION)
        return !(command & (LOCK_NB | LOCK_UN));
    if (row->role != ROLE_FCNTL || (command != F_SETLKW && command != F_OFD_SETLKW))
        return false;
    struct flock lock = {.l_type = F_WRLCK};
    if (call->texts[2].size == sizeof lock)
        memcpy(&lock, call->texts[2].data, sizeof lock);
    return lock.l_type != F_UNLCK;
}

/* The halves of a copy share its time. Requests that are submitted together count it once. */
static int64_t time_of(const struct call_record *call, const struct syscall *row)
{
    int64_t duration = quantity(call->duration);
    if (call->request)
        return 0;
    if (row->role == ROLE_COPY)
        return (duration + (call->flags & CALL_CONTINUES)) / 2;
    return call->flags & CALL_CONTINUES ? 0 : duration;
}

static int error_of(const struct call_record *call)
{
    if (!call_failed(call))
        return 0;
    return (int)-(result_is_error(call->result) ? call->result
                                                : call->arguments[CALL_ARGUMENTS - 1]);
}

static void add_metadata(struct deed *deed, const struct call_record *call,
                         const struct syscall *row)
{
    bool is_open = row->role == ROLE_OPEN;
    deed->lists = row->traits & TRAIT_LISTS;
    deed->opens = is_open && call->result >= 0;
    deed->closes = row->role == ROLE_CLOSE;
    /* glibc's fstat is a call that takes a path, but on a descriptor. */
    if (is_open || deed->lists || (call->fd < 0 && syscall_find_argument(row, ARG_PATH, 0) >= 0))
        deed->symptoms |= 1U << SYMPTOM_LOOKUP;
    if (is_open && deed->error && !result_is_wake_up(-deed->error))
        deed->symptoms |= 1U << SYMPTOM_FAILED_OPEN;
    if (can_wait_for_lock(call, row))
        deed->symptoms |= 1U << SYMPTOM_LOCK;
}

static void add_size(struct deed *deed, int64_t bytes)
{
    deed->bytes = bytes;
    while (bytes > size_bins[deed->size_bin].limit)
        deed->size_bin++;
    if (bytes > 0 && bytes < SMALL_REQUEST_LIMIT)
        deed->symptoms |= 1U << SYMPTOM_SMALL;
}

/* Programs try a quick way to copy, and fall back on another; and they sync what cannot be. */
static bool is_real_failure(const struct deed *deed, const struct syscall *row)
{
    int error = deed->error;
    bool is_refusal = error == EINVAL || error == EXDEV || error == ENOSYS || error == EOPNOTSUPP;
    return error && error != EAGAIN && error != ECANCELED && error != EISDIR &&
           !result_is_wake_up(-error) &&
           !(is_refusal && (row->role == ROLE_COPY || deed->activity == SYNCING));
}

bool deed_of(const struct event *event, struct deed *deed)
{
    const struct call_record *call = &event->record->call;
    const struct syscall *row = syscall_row(call->number);
    int64_t start = quantity(event->time);
    *deed = (struct deed){.activity = row->traits & TRAIT_SYNCS ? SYNCING : METADATA,
                          .span = {start, start + call_span(call)},
                          .time_ns = time_of(call, row),
                          .is_counted = true};
    if (row->role == ROLE_AIO_REAP || row->role == ROLE_URING_ENTER) {
        deed->is_counted = false;
        return deed->is_wait = true;
    }
    deed->error = error_of(call);
    if (call_is_transfer(call)) {
        deed->activity = call->transfer == TRANSFER_READ ? READING : WRITING;
        if ((deed->is_counted = call_is_finished_transfer(call)))
            add_size(deed, quantity(call->bytes));
    } else if (deed->activity == SYNCING) {
        deed->symptoms = 1U << SYMPTOM_SYNC;
    } else if ((!call->path.data && !call->file) || row->role == ROLE_EXEC) {
        return false;
    } else {
        add_metadata(deed, call, row);
        return true;
    }
    if (deed->error && is_real_failure(deed, row))
        deed->symptoms |= 1U << SYMPTOM_FAILED_IO;
    return true;
}
