/* From a system call to the action that does the same. */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "filters/syscall.h"
#include "replay/planner/state.h"
#include "reports/reader/transfer.h"

/* A call without a row is not replayed, and is named if it succeeded on one of the app's files. */
static const struct translation {
    uint8_t action;                    /* DO_NOTHING for one that asks nothing of storage */
    uint8_t flags, mode, offset, size; /* the arguments that hold them, from 1 */
    uint16_t fixed_flags;
} translations[SYSCALL_LIMIT] = {
#define AS(name, ...) [SYSCALL_##name] = {.action = __VA_ARGS__}
    AS(open, DO_OPEN),
    AS(openat, DO_OPEN),
    AS(openat2, DO_OPEN),
    AS(creat, DO_OPEN),
    AS(preadv2, DO_READ, .flags = 6),
    AS(pwritev2, DO_WRITE, .flags = 6),
    AS(lseek, DO_SEEK, .mode = 3),
    AS(fsync, DO_SYNC),
    AS(fdatasync, DO_SYNC_DATA),
    AS(sync_file_range, DO_SYNC_RANGE, .offset = 2, .size = 3, .mode = 4),
    AS(sync, DO_SYNC_ALL),
    AS(syncfs, DO_SYNC_ALL),
    AS(truncate, DO_TRUNCATE, .size = 2),
    AS(ftruncate, DO_TRUNCATE, .size = 2),
    AS(fallocate, DO_ALLOCATE, .mode = 2, .offset = 3, .size = 4),
    AS(fadvise64, DO_ADVISE, .offset = 2, .size = 3, .mode = 4),
    AS(readahead, DO_READ_AHEAD, .offset = 2, .size = 3),
    AS(flock, DO_LOCK_FILE, .mode = 2),
    AS(getdents, DO_LIST, .size = 3),
    AS(getdents64, DO_LIST, .size = 3),
    AS(stat, DO_STAT),
    AS(fstat, DO_STAT),
    AS(lstat, DO_STAT, .fixed_flags = AT_SYMLINK_NOFOLLOW),
    AS(newfstatat, DO_STAT, .flags = 4),
    AS(statx, DO_STAT, .flags = 3),
    AS(chdir, DO_ACCESS),
    AS(statfs, DO_STAT_SYSTEM),
    AS(fstatfs, DO_STAT_SYSTEM),
    AS(access, DO_ACCESS),
    AS(faccessat, DO_ACCESS),
    AS(faccessat2, DO_ACCESS),
    AS(readlink, DO_READ_LINK),
    AS(readlinkat, DO_READ_LINK),
    AS(chmod, DO_SET_MODE, .mode = 2),
    AS(fchmod, DO_SET_MODE, .mode = 2),
    AS(fchmodat, DO_SET_MODE, .mode = 3),
    AS(fchmodat2, DO_SET_MODE, .mode = 3),
    AS(chown, DO_SET_OWNER),
    AS(fchown, DO_SET_OWNER),
    AS(lchown, DO_SET_OWNER),
    AS(fchownat, DO_SET_OWNER),
    AS(utime, DO_SET_TIMES),
    AS(utimes, DO_SET_TIMES),
    AS(futimesat, DO_SET_TIMES),
    AS(utimensat, DO_SET_TIMES),
    AS(getxattr, DO_GET_ATTRIBUTE, .size = 4),
    AS(lgetxattr, DO_GET_ATTRIBUTE, .size = 4),
    AS(fgetxattr, DO_GET_ATTRIBUTE, .size = 4),
    AS(setxattr, DO_SET_ATTRIBUTE, .size = 4),
    AS(lsetxattr, DO_SET_ATTRIBUTE, .size = 4),
    AS(fsetxattr, DO_SET_ATTRIBUTE, .size = 4),
    AS(listxattr, DO_LIST_ATTRIBUTES, .size = 3),
    AS(llistxattr, DO_LIST_ATTRIBUTES, .size = 3),
    AS(flistxattr, DO_LIST_ATTRIBUTES, .size = 3),
    AS(removexattr, DO_REMOVE_ATTRIBUTE),
    AS(lremovexattr, DO_REMOVE_ATTRIBUTE),
    AS(fremovexattr, DO_REMOVE_ATTRIBUTE),
    AS(mkdir, DO_MAKE_DIRECTORY, .mode = 2),
    AS(mkdirat, DO_MAKE_DIRECTORY, .mode = 3),
    AS(mknod, DO_MAKE_FILE, .mode = 2),
    AS(mknodat, DO_MAKE_FILE, .mode = 3),
    AS(symlink, DO_MAKE_SYMLINK),
    AS(symlinkat, DO_MAKE_SYMLINK),
    AS(unlink, DO_REMOVE),
    AS(rmdir, DO_REMOVE, .fixed_flags = AT_REMOVEDIR),
    AS(unlinkat, DO_REMOVE, .flags = 3),
    AS(rename, DO_RENAME),
    AS(renameat, DO_RENAME),
    AS(renameat2, DO_RENAME, .flags = 5),
    AS(link, DO_LINK),
    AS(linkat, DO_LINK),
    AS(fcntl, DO_NOTHING),
    AS(fchdir, DO_NOTHING),
    AS(execve, DO_NOTHING),
    AS(execveat, DO_NOTHING),
    AS(name_to_handle_at, DO_NOTHING),
    AS(cachestat, DO_NOTHING),
#undef AS
};

void call_omit(struct job_call *call, const char *kind)
{
    struct string_entry *entry = string_map_enter(&call->planner->omissions, text_of(kind));
    entry->value = (void *)((uintptr_t)entry->value + 1);
}

int64_t call_status_size(const struct call_record *record, bool *is_directory)
{
    const struct syscall *row = syscall_row(record->number);
    int index = syscall_find_argument(row, ARG_STAT, 0);
    index = index >= 0 ? index : syscall_find_argument(row, ARG_STATX, 0);
    struct file_status status;
    if (index < 0 || record->texts[index].size != sizeof status)
        return -1;
    memcpy(&status, record->texts[index].data, sizeof status);
    *is_directory |= S_ISDIR(status.mode);
    return S_ISREG(status.mode) ? quantity(status.size) : -1;
}

static void translate_fcntl(struct step *step, const struct call_record *record)
{
    int64_t command = record->arguments[1];
    struct flock lock;
    if (command == F_SETFL) {
        *step = (struct step){DO_SET_FLAGS, .flags = record->arguments[2]};
    } else if (record->texts[2].size == sizeof lock &&
               ((command >= F_GETLK && command <= F_SETLKW) ||
                (command >= F_OFD_GETLK && command <= F_OFD_SETLKW))) {
        memcpy(&lock, record->texts[2].data, sizeof lock);
        *step = (struct step){DO_LOCK_RANGE, .flags = command, .mode = lock.l_type};
    }
}

static int64_t argument(const struct call_record *record, int place)
{
    return place ? record->arguments[place - 1] : 0;
}

static void translate(struct step *step, const struct call_record *record)
{
    const struct translation *row = &translations[syscall_row_number(record->number)];
    step->action = row->action;
    step->flags = (uint32_t)argument(record, row->flags) | row->fixed_flags;
    step->mode = (uint32_t)argument(record, row->mode);
    step->offset = quantity(argument(record, row->offset));
    step->size = quantity(argument(record, row->size));
    if (call_is_transfer(record)) {
        step->action = record->transfer == TRANSFER_READ ? DO_READ : DO_WRITE;
    } else if (record->flags & CALL_REQUEST) {
        int64_t opcode = record->arguments[REQUEST_OPCODE];
        step->action = opcode == IOCB_CMD_FSYNC    ? DO_SYNC
                       : opcode == IOCB_CMD_FDSYNC ? DO_SYNC_DATA
                                                   : DO_NOTHING;
    } else if (record->number == SYSCALL_fcntl) {
        translate_fcntl(step, record);
    }
}

/* Returns false if there is no step to make. Only for a call on one of the app's files. */
static bool is_replayed(struct job_call *call)
{
    if (call->step.action == DO_WAIT && !call->error)
        call_omit(call, syscall_row(call->record->number)->name);
    else if (call->record->result == UNKNOWN && !call_is_request(call->record))
        call_omit(call, "calls that never returned");
    else
        return action_is_call(call->step.action) && !result_is_wake_up(-call->error);
    return false;
}

static enum outcome dispatch(struct job_call *call)
{
    const struct call_record *record = call->record;
    translate(&call->step, record);
    enum action action = call->step.action;
    if (action == DO_NOTHING)
        return PLANNED;
    if (record->fd >= 0 && action != DO_OPEN && action < DO_MAKE_DIRECTORY) {
        struct opening *opening = opening_of(call);
        return opening && is_replayed(call) ? plan_file_call(call, opening) : PLANNED;
    }
    if (record->number == SYSCALL_sync) {
        call_add_step(call);
    } else if (action >= DO_STAT || action == DO_OPEN || action == DO_TRUNCATE) {
        if (record->result != UNKNOWN && !result_is_wake_up(-call->error))
            return plan_named_call(call);
        if (record->result == UNKNOWN && path_is_the_apps(call, record->path))
            call_omit(call, "calls that never returned");
    } else if (action == DO_WAIT && path_is_the_apps(call, record->path)) {
        is_replayed(call);
    }
    return PLANNED;
}

struct put_off_call {
    struct job_call call;
    struct event event;
    struct record record[];
};

static void plan_at_end(void *item, int64_t time)
{
    (void)time;
    struct put_off_call *put_off = item;
    if (!put_off->call.process->has_ended)
        dispatch(&put_off->call);
    free(put_off);
}

static void put_off(struct job_call *call)
{
    call_begin(call);
    const struct event *event = call->event;
    struct put_off_call *copy = reallocate(NULL, sizeof *copy + record_copy_size(event->record));
    copy->event = *event;
    copy->event.record = record_copy(copy->record, event->record);
    copy->call = *call;
    copy->call.event = &copy->event;
    copy->call.record = &copy->event.record->call;
    copy->call.may_be_put_off = false;
    copy->call.step = (struct step){0};
    agenda_add(&call->planner->agenda, event_time_after(event, call->record->duration), plan_at_end,
               copy);
}

void plan_system_call(struct process *process, const struct event *event)
{
    const struct call_record *record = &event->record->call;
    int role = syscall_row(record->number)->role;
    int64_t start = quantity(event->time);
    int64_t result = record->flags & CALL_REQUEST && !result_is_error(record->result)
                         ? record->arguments[REQUEST_COMPLETION]
                         : record->result;
    /* The second half of a copy must not overtake its first, so neither is put off. */
    struct job_call call = {process->planner,
                            process,
                            .event = event,
                            .record = record,
                            .span = {start, start + quantity(record->duration)},
                            .error = result_is_error(result) ? (int)-result : 0,
                            .may_be_put_off = !call_is_request(record) && role != ROLE_COPY};
    if (role == ROLE_AIO_REAP || role == ROLE_URING_ENTER)
        requests_note_wait(&call);
    else if (!openings_follow(&call) && dispatch(&call) == PUT_OFF)
        put_off(&call);
}
