/* Keeps the hints up, and asks for the positions that they call for. */
#include <errno.h>
#include <fcntl.h>

#include "tracer/recorder/recorder.h"
#include "tracer/shared/unused_fd.h"

enum {
    /* Whoever moves a shared position this soon after us has raced with us. */
    BACK_TO_BACK_NS = 10000
};

int64_t position_of(uint64_t fd)
{
    return recorder_call(SYS_lseek, fd, 0, SEEK_CUR, 0, 0);
}

static uint8_t hint_or_quiet(const struct ring *ring, uint64_t fd)
{
    return (uint32_t)fd < FD_HINT_COUNT ? *hint_of(ring, fd) : HINT_QUIET;
}

static void set_hint(const struct ring *ring, uint64_t fd, uint8_t hint)
{
    if ((uint32_t)fd < FD_HINT_COUNT)
        *hint_of(ring, fd) = hint;
}

bool descriptor_is_known(const struct ring *ring, int fd)
{
    return fd < 0 || (fd < FD_HINT_COUNT && *hint_of(ring, fd) != HINT_STOP) ||
           recorder_call(SYS_fcntl, fd, F_GETFD, 0, 0, 0) == -EBADF;
}

static int second_index(const struct recorder_rule *rule)
{
    return __builtin_ctz(rule->fd_mask & ~1U);
}

int target_index(const struct recorder_rule *rule)
{
    return rule->traits & TRAIT_TARGET_FIRST ? 0 : second_index(rule);
}

static uint8_t hint_of_side(const struct recorded_call *call, int index)
{
    bool has_offset =
        call->rule->arguments[index + 1] == ARG_OFFSET_POINTER && call->arguments[index + 1];
    uint8_t hint = hint_or_quiet(call->ring, call->arguments[index]) & HINT_MASK;
    bool takes_only_files = call->record->number == SYSCALL_copy_file_range;
    return has_offset || (takes_only_files && hint == HINT_JUST_OPENED) ? HINT_QUIET : hint;
}

bool descriptors_before(const struct recorded_call *call)
{
    struct ring *ring = call->ring;
    const struct recorder_rule *rule = call->rule;
    const uint64_t *arguments = call->arguments;
    bool has_no_fd = argument_fd_is_unused(rule->role, arguments);
    for (unsigned mask = has_no_fd ? 0 : rule->fd_mask; mask; mask &= mask - 1)
        if (!descriptor_is_known(ring, (int)arguments[__builtin_ctz(mask)]))
            return false;
    ring->is_set_apart = rule->fd_mask & 1 && hint_or_quiet(ring, arguments[0]) & HINT_SET_APART &&
                         rule->role != ROLE_URING_ENTER && rule->role != ROLE_COPY;
    if (rule->position_index >= 0)
        return arguments[rule->position_index] != (uint64_t)-1;
    switch (rule->role) {
    case ROLE_READ:
    case ROLE_WRITE:
        ring->hint = hint_or_quiet(ring, arguments[0]) & HINT_MASK;
        return true;
    case ROLE_COPY: /* the tracer reads what goes to stdout from its source */
        ring->hint = hint_of_side(call, 0);
        ring->second_hint = hint_of_side(call, second_index(rule));
        return !(hint_or_quiet(ring, arguments[target_index(rule)]) & HINT_OUTPUT);
    case ROLE_CLOSE:
        set_hint(ring, arguments[0], HINT_STOP);
        return true;
    case ROLE_DUP:
        if (rule->arguments[1] == ARG_FD)
            set_hint(ring, arguments[1], HINT_STOP);
        return true;
    case ROLE_FCNTL:
        return (int)arguments[1] != F_SETFL || !(arguments[2] & O_APPEND);
    default:
        return true;
    }
}

/* Then the model's own position serves. */
static bool follows_at_once(const struct recorded_call *call)
{
    const struct ring *ring = call->ring;
    return ring->last_asked.fd == call->arguments[0] && ring->last_asked.head == ring->head &&
           call->record->start - ring->last_asked.end < cycles_in(BACK_TO_BACK_NS);
}

void positions_before(const struct recorded_call *call)
{
    struct ring_record *record = call->record;
    record->position_before = call->ring->hint == HINT_ASK_AROUND && !follows_at_once(call)
                                  ? position_of(call->arguments[0])
                                  : UNKNOWN;
    if (call->ring->second_hint == HINT_ASK_AROUND) {
        *(int64_t *)part_begin(record) = position_of(call->arguments[second_index(call->rule)]);
        part_end(record, REQUEST_BIT, sizeof(int64_t));
    }
}

static bool asks_once(uint8_t hint)
{
    return hint == HINT_ASK_ONCE || hint == HINT_JUST_OPENED;
}

static int64_t ask_position(const struct ring *ring, uint8_t *hint, uint64_t fd)
{
    int64_t position = position_of(fd);
    if (position >= 0 && position < ring->result)
        *hint = HINT_DEVICE;
    else if (position < 0 || (asks_once(*hint) && ring->result > 0))
        *hint = HINT_QUIET;
    else
        return position;
    /* Unless the tracer or a close has changed it since. */
    uint8_t present = *hint_of(ring, fd), kind = present & HINT_MASK;
    if (kind >= HINT_ASK_ONCE && (position < ring->result || position < 0 || asks_once(kind)))
        *hint_of(ring, fd) = *hint | (present & ~HINT_MASK);
    return position;
}

void positions_after(const struct recorded_call *call)
{
    struct ring *ring = call->ring;
    call->record->position_after =
        ring->hint >= HINT_ASK_ONCE ? ask_position(ring, &ring->hint, call->arguments[0]) : UNKNOWN;
    if (ring->second_hint >= HINT_ASK_ONCE) {
        *(int64_t *)part_begin(call->record) =
            ask_position(ring, &ring->second_hint, call->arguments[second_index(call->rule)]);
        part_end(call->record, OUTCOME_BIT, sizeof(int64_t));
    }
}

static bool opens_to_append(const struct recorded_call *call)
{
    for (int i = 1; i < CALL_ARGUMENTS; i++) {
        if (call->rule->arguments[i] == ARG_OPEN_FLAGS)
            return call->arguments[i] & O_APPEND;
        if (call->rule->arguments[i] == ARG_OPEN_HOW)
            return *(const uint64_t *)call->arguments[i] & O_APPEND;
    }
    return false;
}

void descriptors_after(const struct recorded_call *call)
{
    struct ring *ring = call->ring;
    int role = call->rule->role, command = (int)call->arguments[1];
    if (ring->hint == HINT_ASK_AROUND) {
        ring->last_asked.fd = call->arguments[0];
        ring->last_asked.head = ring->head + call->record->size;
        ring->last_asked.end = call->record->end;
    }
    if ((uint64_t)ring->result >= FD_HINT_COUNT)
        return;
    if (role == ROLE_OPEN)
        set_hint(ring, ring->result,
                 (opens_to_append(call) ? HINT_ASK_AFTER : HINT_JUST_OPENED) |
                     (ring->is_set_apart ? HINT_SET_APART : 0));
    else if (role == ROLE_DUP ||
             (role == ROLE_FCNTL && (command == F_DUPFD || command == F_DUPFD_CLOEXEC)))
        set_hint(ring, ring->result, *hint_of(ring, call->arguments[0]));
}
