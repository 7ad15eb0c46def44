#include "tracer/events/arguments.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "filters/arch/native.h"
#include "tracer/shared/lock_command.h"
#include "tracer/shared/unused_fd.h"

static struct text name_of(const struct open_file *file)
{
    return file ? file->name : (struct text){0};
}

static struct text retain(struct call *call, int index, struct open_file *file)
{
    call->files[index] = file;
    call->retained |= 1U << index;
    return name_of(file);
}

static struct open_file *find_file(struct observer *observer, struct actor *actor, int index)
{
    return actor->request ? actor->call.files[index]
                          : observer_find_file(observer, actor, (int)actor->raw.arguments[index]);
}

static bool follows_dirfd(const struct call_plan *plan, int index)
{
    return index > 0 && plan->row->arguments[index - 1] == ARG_DIRFD;
}

static int64_t decode_argument(struct observer *observer, struct actor *actor,
                               const struct call_plan *plan, int index, struct text *text)
{
    const struct raw_call *raw = &actor->raw;
    uint64_t value = raw->arguments[index];
    int fd = (int)value;
    switch (plan->row->arguments[index]) {
    case ARG_LONG:
    case ARG_SIZE:
    case ARG_HEX:
    case ARG_ADDRESS:
    case ARG_POSITION:
    case ARG_MESSAGE_FLAGS:
        return (int64_t)value;
    case ARG_INT:
    case ARG_SIGNAL:
    case ARG_OWNER:
    case ARG_TIMEOUT_MS:
        return (int32_t)value;
    case ARG_OPEN_FLAGS:
        return (uint32_t)open_flags_from_native(value);
    case ARG_BUFFER:
    case ARG_TIMEOUT:
    case ARG_MESSAGE:
    case ARG_STAT:
    case ARG_STATX:
        return value != 0;
    case ARG_FD:
        *text = retain(&actor->call, index,
                       argument_fd_is_unused(plan->row->role, raw->arguments)
                           ? NULL
                           : find_file(observer, actor, index));
        return fd;
    case ARG_DIRFD:
        *text = retain(&actor->call, index,
                       fd == AT_FDCWD ? open_file_retain(actor->directory->file)
                                      : find_file(observer, actor, index));
        return fd;
    case ARG_IOVEC: {
        int64_t sum = UNKNOWN;
        if (raw->memory[index].size == sizeof sum)
            memcpy(&sum, raw->memory[index].data, sizeof sum);
        return sum;
    }
    case ARG_FCNTL_VALUE:
        if ((int)raw->arguments[index - 1] == F_SETFL)
            return (int64_t)open_flags_from_native(value);
        if (!is_lock_command((int)raw->arguments[index - 1]))
            return (int64_t)value;
        /* fall through */
    case ARG_PATH:
    case ARG_STRING:
    case ARG_OFFSET_POINTER:
    case ARG_LOCK:
    case ARG_OPEN_HOW:
        *text = raw->memory[index];
        return value != 0;
    default:
        return (uint32_t)value;
    }
}

const struct open_file *arguments_base_of(const struct actor *actor, const struct call_plan *plan,
                                          int index)
{
    return follows_dirfd(plan, index) ? actor->call.files[index - 1] : actor->directory->file;
}

struct text arguments_directory_of(const struct actor *actor, const struct call_plan *plan,
                                   int index)
{
    return name_of(arguments_base_of(actor, plan, index));
}

/* An empty or NULL path after a dirfd can mean the dirfd itself, as in glibc's fstat. */
static bool names_its_dirfd(const struct raw_call *raw, const struct call_plan *plan)
{
    int index = plan->path_index;
    bool empty = !raw->arguments[index] || (raw->memory[index].data && !raw->memory[index].size);
    if (!empty || !follows_dirfd(plan, index))
        return false;
    for (int i = 0; i < plan->argument_count; i++)
        if (plan->row->arguments[i] >= ARG_AT_FLAGS &&
            plan->row->arguments[i] <= ARG_HANDLE_FLAGS && (raw->arguments[i] & AT_EMPTY_PATH))
            return true;
    return (int)raw->arguments[index - 1] != AT_FDCWD && plan->row->role != ROLE_OPEN;
}

static void find_subject_by_path(struct actor *actor, const struct call_plan *plan,
                                 struct call_record *record)
{
    struct call *call = &actor->call;
    int index = plan->path_index;
    struct text directory = arguments_directory_of(actor, plan, index);
    struct text name = actor->raw.memory[index];
    if (names_its_dirfd(&actor->raw, plan)) {
        record->fd = record->arguments[index - 1] < 0 ? -1 : record->arguments[index - 1];
        record->path = directory;
        record->file = open_file_id(call->files[index - 1]);
    } else if (name.size > 0) {
        char *room = buffer_room(&call->path, directory.size + name.size + 2);
        record->path = path_resolve(room, directory, name);
        /* Better unknown than cut short by the encoder. */
        if (record->path.size > RECORD_TEXT_MAX)
            record->path = (struct text){0};
    }
}

void arguments_decode(struct observer *observer, struct actor *actor, const struct call_plan *plan)
{
    struct record *whole = &actor->call.entries[0].record;
    whole->time = actor->raw.start;
    whole->process = actor->account->number;
    whole->pid = actor->account->pid;
    whole->tid = actor->tid;

    struct call_record *record = &whole->call;
    record->number = actor->raw.number;
    record->flags = actor->call_flags;
    record->duration = record->result = record->offset = record->bytes = UNKNOWN;
    record->fd = -1;
    record->file = record->latency = 0;
    record->request = actor->request ? actor->request->code : 0;
    record->transfer = TRANSFER_NONE;
    record->path = (struct text){0};
#pragma GCC unroll 6
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        record->texts[i] = (struct text){0};
        record->arguments[i] = 0;
    }
    for (int i = 0; i < plan->argument_count; i++)
        record->arguments[i] = decode_argument(observer, actor, plan, i, &record->texts[i]);

    int fd_index = plan->fd_index;
    if (plan->path_index >= 0) {
        find_subject_by_path(actor, plan, record);
        if (plan->row->arguments[0] == ARG_PATH && plan->row->arguments[1] == ARG_PATH)
            record->texts[WORKING_DIRECTORY_TEXT] = retain(
                &actor->call, WORKING_DIRECTORY_TEXT, open_file_retain(actor->directory->file));
    } else if (fd_index >= 0 && record->arguments[fd_index] >= 0 &&
               (actor->call.files[fd_index] ||
                (plan->row->role != ROLE_MAP &&
                 !argument_fd_is_unused(plan->row->role, actor->raw.arguments)))) {
        record->fd = record->arguments[fd_index];
        record->path = record->texts[fd_index];
        record->file = open_file_id(actor->call.files[fd_index]);
        record->texts[fd_index] = (struct text){0};
    }
}

void arguments_add_outputs(struct actor *actor, const struct call_plan *plan)
{
    for (int i = 0; i < plan->argument_count; i++)
        if (plan->row->arguments[i] == ARG_STAT || plan->row->arguments[i] == ARG_STATX)
            actor->call.entries[0].record.call.texts[i] = actor->raw.memory[i];
}

bool arguments_second_path_matches(const struct actor *actor, const struct call_plan *plan,
                                   struct pattern *pattern)
{
    int index = syscall_find_argument(plan->row, ARG_PATH, plan->path_index + 1);
    if (index < 0)
        return false;
    struct text directory = arguments_directory_of(actor, plan, index);
    struct text name = actor->raw.memory[index];
    char *joined = allocate(directory.size + name.size + 2);
    bool matches = pattern_matches(pattern, path_resolve(joined, directory, name));
    free(joined);
    return matches;
}
