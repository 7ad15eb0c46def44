/* One request of io_uring, played to the observer as a system call. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/events/uring_state.h"

#define ANY_FREE_SLOT UINT32_MAX
#define SPLICE_FROM_SLOT (1U << 31)
#define FILE_POSITION UINT64_MAX

enum {
    SYNC_ONLY_DATA = 1,
};

static uint64_t field_of(const struct submission *given, enum uring_field field)
{
    const uint64_t values[] = {0,
                               [IN_FD] = (uint64_t)(int64_t)given->fd,
                               [IN_OFFSET] = given->offset,
                               [IN_ADDRESS] = given->address,
                               [IN_LENGTH] = given->length,
                               [IN_FLAGS] = given->own_flags,
                               [IN_SLOT] = given->slot,
                               [IN_THIRD_ADDRESS] = given->third_address};
    return values[field];
}

static void point_at(struct uring_request *request, int index, int which, int64_t value)
{
    request->role.values[which] = value;
    request->actor.raw.memory[index] =
        (struct text){(const char *)&request->role.values[which], sizeof value};
}

/* Where the request says more than its row's call can, or says it in another way. */
static void adjust_call(struct uring_request *request, const struct submission *given)
{
    struct raw_call *raw = &request->actor.raw;
    if (uring_code_is(given->code, AS_VECTOR)) {
        point_at(request, 1, 0, given->vector_size);
    } else if (uring_code_is(given->code, AS_TRANSFER) && given->own_flags) {
        raw->number = raw->number == SYSCALL_pread64 ? SYSCALL_preadv2 : SYSCALL_pwritev2;
        raw->arguments[2] = 1;
        raw->arguments[5] = given->own_flags;
        point_at(request, 1, 0, given->length);
    } else if (given->code == URING_fsync && given->own_flags & SYNC_ONLY_DATA) {
        raw->number = SYSCALL_fdatasync;
    } else if (given->code == URING_fadvise && given->address) {
        raw->arguments[2] = given->address;
    } else if (given->code == URING_close && given->slot) {
        raw->arguments[0] = given->slot - 1;
    } else if (given->code == URING_splice) {
        for (int index = 1; index <= 3; index += 2) {
            point_at(request, index, index / 2, (int64_t)raw->arguments[index]);
            if (!(raw->arguments[index] = raw->arguments[index] != FILE_POSITION))
                raw->memory[index] = (struct text){0};
        }
    }
}

static bool names_slot(const struct submission *given, enum uring_field field)
{
    if (field == IN_SLOT)
        return given->own_flags & SPLICE_FROM_SLOT;
    return given->code == URING_close ? given->slot : given->flags & SUBMISSION_USES_SLOT;
}

static bool uses_position(const struct uring_request *request, int fd_index)
{
    const struct raw_call *raw = &request->actor.raw;
    const struct call_plan *plan = &request->uring->observer->plans[raw->number];
    if (plan->row->role == ROLE_COPY)
        return !raw->arguments[fd_index + 1];
    return plan->position_index >= 0 && raw->arguments[plan->position_index] == FILE_POSITION;
}

static void find_files(struct uring_request *request, struct actor *submitter,
                       const struct submission *given, const uint8_t *fields)
{
    struct uring *uring = request->uring;
    struct actor *actor = &request->actor;
    const struct call_plan *plan = &uring->observer->plans[actor->raw.number];
    for (int i = 0; i < plan->argument_count; i++) {
        int type = plan->row->arguments[i], fd = (int)actor->raw.arguments[i];
        if (type != ARG_FD && (type != ARG_DIRFD || fd == AT_FDCWD))
            continue;
        bool is_slot = names_slot(given, fields[i]);
        struct open_file *file = is_slot ? open_file_retain(fd_table_get(uring->slots, fd))
                                         : observer_find_file(uring->observer, submitter, fd);
        actor->call.files[i] = file;
        actor->call_flags |= is_slot ? CALL_USES_SLOT : 0;
        if (file && file->kind >= FILE_STREAM && plan->position_index >= 0)
            actor->raw.arguments[plan->position_index] = FILE_POSITION;
        else if (!is_slot && uses_position(request, i))
            uring_learn_position(submitter, file, fd);
    }
}

/* Whether an earlier one in its chain has yet to move the same position. */
static bool follows_mover(const struct uring_request *request)
{
    for (struct queued_request *queued = request->queued.before; queued; queued = queued->before) {
        const struct uring_request *other = (struct uring_request *)queued;
        if (other->role.moves_position &&
            other->actor.call.files[0] == request->actor.call.files[0])
            return true;
    }
    return false;
}

/* The requests after it in a chain use its slot before we see it complete. */
static void open_slot_early(struct uring_request *request, uint32_t slot)
{
    const struct call_record *record = &request->actor.call.entries[0].record.call;
    struct request_role *role = &request->role;
    role->slot = slot;
    role->opened = open_file_create(record->path, (int)call_open_flags(record));
    role->replaced = open_file_retain(fd_table_get(request->actor.files, (int)slot));
    fd_table_install(request->actor.files, (int)slot, role->opened);
}

static int64_t full_result_of(const struct submission *given, enum syscall_role role)
{
    if (uring_code_is(given->code, AS_VECTOR))
        return given->vector_size;
    if (role == ROLE_READ || role == ROLE_WRITE || role == ROLE_COPY)
        return given->length;
    bool varies = role == ROLE_OPEN
                      ? !given->slot || given->slot == ANY_FREE_SLOT
                      : given->code == URING_getxattr || given->code == URING_fgetxattr;
    return varies ? UNKNOWN : 0;
}

static void begin_acting(struct uring_request *request, struct actor *submitter,
                         const struct submission *given, const struct uring_operation *operation)
{
    struct observer *observer = request->uring->observer;
    struct actor *actor = &request->actor;
    struct raw_call *raw = &actor->raw;
    enum syscall_role role = observer->plans[operation->number].row->role;
    bool changes_slot = (role == ROLE_OPEN || role == ROLE_CLOSE) && given->slot;
    actor->tid = submitter->tid;
    actor->account = submitter->account;
    actor->files = fd_table_share(changes_slot ? request->uring->slots : submitter->files);
    actor->directory =
        operation->handling == BY_STOP
            ? working_directory_create(submitter->directory->file, submitter->directory->view)
            : working_directory_share(submitter->directory);
    actor->call_flags = submitter->call_flags | (changes_slot ? CALL_USES_SLOT : 0);
    actor->request = &request->role;
    *raw = (struct raw_call){.number = operation->number,
                             .start = submitter->raw.start,
                             .positions = {UNKNOWN, UNKNOWN}};
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        raw->arguments[i] = field_of(given, operation->fields[i]);
    if (operation->handling == BY_STOP && role != ROLE_COPY)
        raw_call_copy_inputs(raw, actor->tid);
    adjust_call(request, given);
    find_files(request, submitter, given, operation->fields);

    request->role.moves_position = (role == ROLE_READ || role == ROLE_WRITE) &&
                                   actor->call.files[0] && uses_position(request, 0);
    request->role.waits_turn = request->role.moves_position && follows_mover(request);
    observer_enter(observer, actor);
    if (role == ROLE_CLOSE && !changes_slot && submitter->raw.stopped)
        fd_table_publish_hint(actor->files, given->fd);
    if (role == ROLE_OPEN && given->slot && given->slot != ANY_FREE_SLOT && !actor->call.is_lost)
        open_slot_early(request, given->slot - 1);
    observer->urings.waiting_opens += role == ROLE_OPEN;
}

/* For the few others that change the ring's slots. */
static void notice_other(struct uring *uring, struct actor *submitter,
                         const struct submission *given)
{
    bool fills_slot =
        given->code == URING_ACCEPT || given->code == URING_SOCKET || given->code == URING_PIPE;
    if (given->code == URING_FILES_UPDATE && submitter->raw.stopped)
        uring_fill_slots(uring, submitter, (uint32_t)given->offset, given->address, given->length);
    else if (fills_slot && given->slot)
        fd_table_install(uring->slots, (int)(given->slot - 1), NULL);
    else if (given->code == URING_DEVICE_COMMAND || given->code >= URING_CODES)
        uring->missed[MISS_UNREAD]++;
}

struct uring_request *uring_request_begin(struct uring *uring, struct actor *submitter,
                                          const struct submission *given,
                                          struct uring_request *before)
{
    struct urings *urings = &uring->observer->urings;
    struct uring_request *request = urings->spare_requests;
    if (request)
        urings->spare_requests = request->next_spare;
    else
        request = allocate(sizeof *request);
    const struct uring_operation *operation = uring_operation_of(given->code);
    request->queued.tag = given->tag;
    request->queued.full_result =
        operation ? full_result_of(given, syscall_row(operation->number)->role) : UNKNOWN;
    request->queued.is_silent = given->flags & SUBMISSION_IS_SILENT;
    request->queued.is_firm = given->flags & SUBMISSION_LINKS_FIRMLY;
    request->queued.before = before ? &before->queued : NULL;
    request->uring = uring;
    request->account = submitter->account;
    request->submitted = submitter->raw.start;
    request->has_actor = operation;
    request->role =
        (struct request_role){.code = given->code, .submission_ns = UNKNOWN, .seen_at = UNKNOWN};
    request_queue_add(&uring->queue, &request->queued);
    if (operation)
        begin_acting(request, submitter, given, operation);
    else
        notice_other(uring, submitter, given);
    request->is_urgent =
        operation && (operation->handling == BY_STOP || request->role.moves_position);
    uring->urgent_requests += request->is_urgent;
    return request;
}

static void take_turn(struct uring_request *request)
{
    if (request->role.waits_turn && !request->actor.call.is_lost)
        transfer_enter(request->uring->observer, &request->actor);
    request->role.waits_turn = false;
}

/* The kernel takes no lock on the position here, so requests that overlap may leave it anywhere. */
static void pass_position_on(struct uring_request *request, struct open_file *file,
                             struct queued_request *after)
{
    bool is_lost = request->actor.call.entries[0].record.call.offset == UNKNOWN;
    if (is_lost && file->kind <= FILE_SEEKABLE && !file->appends && !file->foreign) {
        request->uring->observer->hints_are_stale |= file->position != UNKNOWN;
        file->position = UNKNOWN;
    }
    for (; after; after = after->after) {
        struct uring_request *next = (struct uring_request *)after;
        if (next->role.waits_turn && next->actor.call.files[0] == file) {
            take_turn(next);
            return;
        }
    }
}

static void end_request(struct uring_request *request, bool has_opened)
{
    struct urings *urings = &request->uring->observer->urings;
    struct actor *actor = &request->actor;
    struct request_role *role = &request->role;
    if (role->opened && !has_opened && fd_table_get(actor->files, (int)role->slot) == role->opened)
        fd_table_install(actor->files, (int)role->slot, role->replaced);
    open_file_release(role->opened);
    open_file_release(role->replaced);
    if (request->has_actor) {
        urings->waiting_opens -= syscall_row(actor->raw.number)->role == ROLE_OPEN;
        fd_table_release(actor->files);
        working_directory_release(actor->directory);
    }
    request->uring->urgent_requests -= request->is_urgent;
    request->next_spare = urings->spare_requests;
    urings->spare_requests = request;
}

void uring_request_settle(void *context, struct queued_request *queued, int64_t result,
                          int64_t seen_at)
{
    (void)context;
    struct uring_request *request = (struct uring_request *)queued;
    struct observer *observer = request->uring->observer;
    struct actor *actor = &request->actor;
    struct open_file *moved =
        request->role.moves_position ? open_file_retain(actor->call.files[0]) : NULL;
    if (request->has_actor) {
        take_turn(request);
        request->role.seen_at = seen_at;
        actor->raw.end = seen_at == UNKNOWN ? actor->raw.start : seen_at;
        actor->raw.result = result;
        /* The app cannot close a new descriptor without a stop, so /proc still has it. */
        actor->raw.stopped = syscall_row(actor->raw.number)->role == ROLE_OPEN &&
                             !(actor->call_flags & CALL_USES_SLOT);
        if (result == UNKNOWN)
            observer_abandon(observer, actor);
        else
            observer_exit(observer, actor);
    }
    if (moved)
        pass_position_on(request, moved, queued->after);
    open_file_release(moved);
    end_request(request, result >= 0 || result == UNKNOWN);
}

void uring_request_withdraw(struct uring_request *request)
{
    request_queue_withdraw(&request->uring->queue, &request->queued);
    if (request->has_actor)
        observer_withdraw(request->uring->observer, &request->actor);
    end_request(request, false);
}
