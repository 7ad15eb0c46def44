/* Runs inside the app, on the ring's stack, with no libc and no vector registers. It may be cut
 * off at any instruction, so all that counts is the one store that each half returns. */
#include <errno.h>
#include <linux/limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "filters/arch/native.h"
#include "tracer/arch/recorder_entry.h"
#include "tracer/recorder/probe.h"
#include "tracer/shared/fd_hint.h"
#include "tracer/shared/lock_command.h"

enum {
    PAGE = 4096,
    IOVEC_LIMIT = 1024,
    PLAIN_ARGUMENTS = 4,
};

static const struct commit to_tracer = {NULL, 0};

static uint64_t row_number(uint64_t native)
{
    return native < SYSCALL_LIMIT ? (uint64_t)syscall_from_native((int)native) : native;
}

static const struct recorder_rule *rule_of(uint64_t number)
{
    return (const struct recorder_rule *)(RECORDER_ADDRESS + RECORDER_CODE_SIZE) + number;
}

static uint64_t read_clock(const struct ring *ring)
{
    if (ring->uses_cycles)
        return read_cycles();
    struct timespec now = {0};
    recorder_call(SYS_clock_gettime, CLOCK_MONOTONIC, (uint64_t)&now, 0, 0, 0);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static volatile uint8_t *hint_of(const struct ring *ring, uint64_t fd)
{
    return (uint8_t *)ring->hints + (uint16_t)fd;
}

static int64_t position_of(uint64_t fd)
{
    return recorder_call(SYS_lseek, fd, 0, SEEK_CUR, 0, 0);
}

static bool is_closed(int fd)
{
    return recorder_call(SYS_fcntl, fd, F_GETFD, 0, 0, 0) == -EBADF;
}

static bool knows_descriptors(const struct ring *ring, unsigned mask, const uint64_t *arguments)
{
    for (; mask; mask &= mask - 1) {
        int fd = (int)arguments[__builtin_ctz(mask)];
        if (fd >= 0 && (fd >= FD_HINT_COUNT || *hint_of(ring, fd) == HINT_STOP) && !is_closed(fd))
            return false;
    }
    return true;
}

/* Returns false if the tracer must see the call. */
static bool prepare_role(struct ring *ring, const struct recorder_rule *rule,
                         const uint64_t *arguments)
{
    bool has_hint = (uint32_t)arguments[0] < FD_HINT_COUNT;
    ring->hint = HINT_QUIET;
    if (rule->position_index >= 0)
        return arguments[rule->position_index] != (uint64_t)-1;
    if ((rule->role == ROLE_READ || rule->role == ROLE_WRITE) && has_hint)
        ring->hint = *hint_of(ring, arguments[0]);
    else if (rule->role == ROLE_CLOSE && has_hint)
        *hint_of(ring, arguments[0]) = HINT_STOP;
    else if (rule->role == ROLE_FCNTL)
        return (int)arguments[1] != F_SETFL || !(arguments[2] & O_APPEND);
    return true;
}

__attribute__((noinline)) static struct commit before_any_call(struct ring *ring)
{
    const struct saved_registers *saved = saved_registers_of(ring);
    uint64_t number = row_number(saved->number);
    if (number >= SYSCALL_LIMIT)
        return to_tracer;
    const struct recorder_rule *rule = rule_of(number);
    if (rule->action == ACTION_COUNT) {
        ring->counted_start = rule->traits & TRAIT_FRAGILE ? read_clock(ring) : 0;
        return (struct commit){&ring->counts[number], ring->counts[number] + 1};
    }
    uint64_t head = ring->head;
    if (rule->action == ACTION_STOP || head > RING_CAPACITY || head + rule->room > ring->limit ||
        !knows_descriptors(ring, rule->fd_mask, saved->arguments) ||
        !prepare_role(ring, rule, saved->arguments))
        return to_tracer;

    struct ring_record *record = (struct ring_record *)(ring->records + head);
    record->number = number;
#pragma GCC unroll 6
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        record->arguments[i] = saved->arguments[i];
    record->start = read_clock(ring);
    record->position_before =
        ring->hint == HINT_ASK_AROUND ? position_of(saved->arguments[0]) : UNKNOWN;
    return (struct commit){&ring->pending, head + 1};
}

/* Plain reads and writes are most calls, so both halves first try a short way for them. */
struct commit recorder_before(struct ring *ring, uint64_t native, uint32_t first_argument)
{
    uint64_t head = ring->head, number = row_number(native);
    ring->is_plain = number < SYSCALL_LIMIT && first_argument < FD_HINT_COUNT &&
                     ring->uses_cycles && head <= RING_CAPACITY &&
                     head + sizeof(struct ring_record) <= ring->limit &&
                     rule_of(number)->plain_hints >> (*hint_of(ring, first_argument) & 7) & 1;
    if (!ring->is_plain)
        return before_any_call(ring);
    struct ring_record *record = (struct ring_record *)(ring->records + head);
    record->start = read_cycles();
    record->size = sizeof *record;
    record->number = number;
    record->memory_mask = 0;
    record->position_before = record->position_after = UNKNOWN;
#pragma GCC unroll 4
    for (int i = 0; i < PLAIN_ARGUMENTS; i++)
        record->arguments[i] = saved_registers_of(ring)->arguments[i];
    ring->hint = HINT_QUIET;
    return (struct commit){&ring->pending, head + 1};
}

/* A call that failed may never have looked at its pointers. The kernel reads a signal mask before
 * it refuses a bad `how`, which makes a harmless test of a page. */
static bool is_readable(const struct ring *ring, uint64_t address, uint64_t size)
{
    for (uint64_t page = address & -PAGE; ring->result < 0 && page < address + size; page += PAGE)
        if (recorder_call(SYS_rt_sigprocmask, -1, page + 8, 0, 8, 0) == -EFAULT)
            return false;
    return address + size >= address;
}

static int64_t sum_iovec(const struct ring *ring, uint64_t address, uint64_t count)
{
    const struct iovec *vector = (const struct iovec *)address;
    if (count > IOVEC_LIMIT || !is_readable(ring, address, count * sizeof *vector))
        return UNKNOWN;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < count; i++)
        sum += vector[i].iov_len;
    return (int64_t)sum;
}

/* These return the size of the copy, or -1. */
static int64_t copy_string(const struct ring *ring, char *copy, uint64_t address)
{
    const char *string = (const char *)address;
    int64_t size = 0;
    while (size < PATH_MAX) {
        if (!is_readable(ring, address + size, 1))
            return -1;
        int64_t page_end = size + PAGE - (int64_t)((address + size) % PAGE);
        for (int64_t end = page_end < PATH_MAX ? page_end : PATH_MAX; size < end; size++)
            if (!(copy[size] = string[size]))
                return size;
    }
    return size;
}

static int64_t copy_status(const struct ring *ring, struct file_status *copy, uint64_t address,
                           enum argument_type type)
{
    const struct stat *plain = (const struct stat *)address;
    const struct statx *extended = (const struct statx *)address;
    if (ring->result != 0)
        return -1;
    copy->mode = type == ARG_STAT ? plain->st_mode : extended->stx_mode;
    copy->size = type == ARG_STAT ? plain->st_size : (int64_t)extended->stx_size;
    return sizeof *copy;
}

static int64_t copy_argument(const struct ring *ring, void *copy, const uint64_t *argument,
                             enum argument_type type)
{
    switch (type) {
    case ARG_PATH:
    case ARG_STRING:
        return copy_string(ring, copy, *argument);
    case ARG_IOVEC:
        *(int64_t *)copy = sum_iovec(ring, *argument, argument[1]);
        return sizeof(int64_t);
    case ARG_FCNTL_VALUE:
        if (!is_lock_command((int)argument[-1]) ||
            !is_readable(ring, *argument, sizeof(struct flock)))
            return -1;
        __builtin_memset(copy, 0, sizeof(struct flock));
        lock_copy_request(copy, (const struct flock *)*argument);
        return sizeof(struct flock);
    default:
        return copy_status(ring, copy, *argument, type);
    }
}

static void copy_memory(const struct ring *ring, const struct recorder_rule *rule,
                        struct ring_record *record, const uint64_t *arguments)
{
    for (unsigned mask = rule->memory_mask; mask; mask &= mask - 1) {
        int i = __builtin_ctz(mask);
        int64_t *size = (int64_t *)((char *)record + record->size);
        *size =
            arguments[i] ? copy_argument(ring, size + 1, &arguments[i], rule->arguments[i]) : -1;
        if (*size >= 0) {
            record->memory_mask |= 1U << i;
            record->size += sizeof *size + ((*size + 7) & -8);
        }
    }
}

/* The app's path is the only copy that the record of an open has. */
static void add_probe(struct ring *ring, struct ring_record *record)
{
    const uint64_t *path = (const uint64_t *)(record + 1);
    struct text given = {(const char *)(path + 1), record->memory_mask ? *path : 0};
    uint64_t *size = (uint64_t *)((char *)record + record->size);
    *size = probe_opened_file(ring, (struct file_probe *)(size + 1), (int)ring->result, given);
    record->memory_mask |= PROBE_BIT;
    record->size += sizeof *size + ((*size + 7) & -8);
}

static int64_t message_size(const struct ring *ring, uint64_t address)
{
    const struct msghdr *message = (const struct msghdr *)address;
    return sum_iovec(ring, (uint64_t)message->msg_iov, message->msg_iovlen);
}

/* How much the call must move unless something wakes it; 0 if it may stop at any point. */
static int64_t expected_size(const struct ring *ring, const struct recorder_rule *rule,
                             const uint64_t *arguments)
{
    bool reads = rule->traits & TRAIT_READS_ALL;
    if (reads ? rule->role == ROLE_READ && ring->hint != HINT_DEVICE
              : !(rule->traits & TRAIT_WRITES_ALL))
        return 0;
    /* Backwards, because the flags come after the size. */
    for (int i = CALL_ARGUMENTS - 1; i > 0; i--) {
        if (rule->arguments[i] == ARG_MESSAGE_FLAGS && reads && !(arguments[i] & MSG_WAITALL))
            return 0;
        if (rule->arguments[i] == ARG_SIZE)
            return (int64_t)arguments[i];
    }
    return rule->arguments[1] == ARG_MESSAGE ? message_size(ring, arguments[1])
                                             : sum_iovec(ring, arguments[1], arguments[2]);
}

/* A signal that another thread took, or the tracer's own stop, may have woken the call. Had this
 * thread got a signal, the tracer would have taken it out of here by now. */
static bool may_be_cut_short(const struct ring *ring, const struct recorder_rule *rule,
                             const uint64_t *arguments)
{
    return ring->result == -EINTR || (rule->traits & TRAIT_FRAGILE && ring->result > 0 &&
                                      ring->result < expected_size(ring, rule, arguments));
}

static bool needs_tracer_after(const struct ring *ring, const struct recorder_rule *rule,
                               const struct saved_registers *saved)
{
    const struct mmsghdr *messages = (const struct mmsghdr *)saved->arguments[1];
    if (rule->traits & TRAIT_SENDS_FILES)
        for (int64_t i = 0; i < messages_sent(rule->arguments, ring->result); i++)
            if (messages[i].msg_hdr.msg_controllen)
                return true;
    return may_be_cut_short(ring, rule, saved->arguments);
}

static int64_t ask_position(struct ring *ring, uint64_t fd)
{
    int64_t position = position_of(fd);
    if (position >= 0 && position < ring->result)
        ring->hint = HINT_DEVICE;
    else if (position < 0 || (ring->hint == HINT_ASK_ONCE && ring->result > 0))
        ring->hint = HINT_QUIET;
    else
        return position;
    /* Unless the tracer or a close has changed it since. */
    if (*hint_of(ring, fd) >= HINT_ASK_ONCE &&
        (position < ring->result || position < 0 || *hint_of(ring, fd) == HINT_ASK_ONCE))
        *hint_of(ring, fd) = ring->hint;
    return position;
}

__attribute__((noinline)) static struct commit after_any_call(struct ring *ring)
{
    const struct saved_registers *saved = saved_registers_of(ring);
    const struct recorder_rule *rule = rule_of(row_number(saved->number));
    if (rule->action == ACTION_COUNT)
        return needs_tracer_after(ring, rule, saved) ? to_tracer
                                                     : (struct commit){&ring->discarded, 0};

    uint64_t head = ring->head;
    if (head > (uint64_t)RING_CAPACITY - rule->room)
        return to_tracer;
    struct ring_record *record = (struct ring_record *)(ring->records + head);
    /* Asked inside the call's time, so that the model sees any call that races with the asking. */
    record->position_after =
        ring->hint >= HINT_ASK_ONCE ? ask_position(ring, saved->arguments[0]) : UNKNOWN;
    record->end = read_clock(ring);
    if (needs_tracer_after(ring, rule, saved))
        return to_tracer;
    record->result = ring->result;
    record->size = sizeof *record;
    record->memory_mask = 0;
    if (rule->memory_mask)
        copy_memory(ring, rule, record, saved->arguments);
    if (rule->role == ROLE_OPEN && ring->result >= 0)
        add_probe(ring, record);
    if (rule->role == ROLE_OPEN && (uint64_t)ring->result < FD_HINT_COUNT) {
        bool appends =
            rule->open_flags_index >= 0 && (saved->arguments[rule->open_flags_index] & O_APPEND);
        *hint_of(ring, ring->result) = appends ? HINT_ASK_AFTER : HINT_ASK_ONCE;
    }
    return (struct commit){&ring->head, head + record->size};
}

struct commit recorder_after(struct ring *ring, int64_t result)
{
    uint64_t head = ring->head;
    if (!ring->is_plain || result < 0 ||
        (uint64_t)result != saved_registers_of(ring)->arguments[2] ||
        head > RING_CAPACITY - sizeof(struct ring_record))
        return after_any_call(ring);
    struct ring_record *record = (struct ring_record *)(ring->records + head);
    record->end = read_cycles();
    record->result = result;
    return (struct commit){&ring->head, head + sizeof *record};
}
