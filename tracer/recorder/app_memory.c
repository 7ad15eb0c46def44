/* Copies what a call's pointers lead to, without ever faulting where the call itself did not. */
#include <errno.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "filters/arch/native.h"
#include "tracer/recorder/recorder.h"
#include "tracer/shared/lock_command.h"

enum {
    PAGE = 4096,
    IOVEC_LIMIT = 1024,
    OPEN_HOW_SIZE = 3 * sizeof(uint64_t),
};

/* The kernel reads a signal mask before it refuses a bad `how`, which makes a harmless test. */
static bool page_is_there(uint64_t page)
{
    return recorder_call(SYS_rt_sigprocmask, -1, page + 8, 0, 8, 0) != -EFAULT;
}

bool memory_is_there(struct ring *ring, uint64_t address, uint64_t size)
{
    for (uint64_t page = address & -PAGE; page < address + size; page += PAGE) {
        uint64_t *known = &ring->readable_pages[page / PAGE % RING_READABLE_PAGES];
        if (*known != page + 1 && !page_is_there(page))
            return false;
        *known = page + 1;
    }
    return address + size >= address;
}

/* A call that has refused a pointer is the likeliest to have a stale one, so nothing is assumed. */
static bool is_readable(const struct ring *ring, uint64_t address, uint64_t size)
{
    for (uint64_t page = address & -PAGE; !ring->has_read_pointers && page < address + size;
         page += PAGE)
        if (!page_is_there(page))
            return false;
    return address + size >= address;
}

int64_t sum_iovec(struct ring *ring, uint64_t address, uint64_t count)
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

static int64_t copy_words(const struct ring *ring, uint64_t *copy, uint64_t address, int64_t size)
{
    if (!is_readable(ring, address, size))
        return -1;
    recorder_copy(copy, (const void *)address, size);
    return size;
}

static int64_t copy_argument(struct ring *ring, void *copy, const uint64_t *argument,
                             enum argument_type type)
{
    uint64_t *words = copy;
    int64_t size;
    switch (type) {
    case ARG_PATH:
    case ARG_STRING:
        return copy_string(ring, copy, *argument);
    case ARG_IOVEC:
        *words = sum_iovec(ring, *argument, argument[1]);
        return sizeof *words;
    case ARG_OFFSET_POINTER: /* the call has moved it on */
        size = copy_words(ring, words, *argument, sizeof *words);
        *words -= ring->result > 0 ? ring->result : 0;
        return size;
    case ARG_OPEN_HOW:
        size = copy_words(ring, words, *argument, OPEN_HOW_SIZE);
        *words = open_flags_from_native(*words);
        return size;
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

void copy_pointed_at(const struct recorded_call *call)
{
    for (unsigned mask = call->rule->memory_mask; mask; mask &= mask - 1) {
        int i = __builtin_ctz(mask);
        int64_t size = call->arguments[i]
                           ? copy_argument(call->ring, part_begin(call->record),
                                           &call->arguments[i], call->rule->arguments[i])
                           : -1;
        const char *copy = part_begin(call->record);
        if (size > 0 && call->rule->arguments[i] == ARG_PATH && copy[0] == '/')
            call->ring->is_set_apart = path_is_plainly_of_system(copy, size);
        if (size >= 0)
            part_end(call->record, 1U << i, size);
    }
}

bool copy_lock_question(const struct recorded_call *call)
{
    int64_t size =
        copy_argument(call->ring, part_begin(call->record), &call->arguments[2], ARG_FCNTL_VALUE);
    if (size > 0)
        part_end(call->record, REQUEST_BIT, size);
    return size > 0;
}

bool copy_output(const struct recorded_call *call)
{
    struct ring *ring = call->ring;
    uint8_t hint = *hint_of(ring, call->arguments[0]);
    if (!(hint & HINT_OUTPUT) || ring->result <= 0)
        return true;
    uint64_t size = ring->result;
    if (!part_fits(call, size))
        return false;
    const struct iovec whole = {(void *)call->arguments[1], size};
    const struct iovec *piece = call->rule->arguments[1] == ARG_IOVEC ? whole.iov_base : &whole;
    char *copy = part_begin(call->record);
    for (uint64_t left = size, taken; left > 0; left -= taken, copy += taken, piece++) {
        taken = piece->iov_len < left ? piece->iov_len : left;
        /* /dev/null takes any pointer. */
        if ((hint & HINT_MASK) == HINT_DEVICE &&
            !memory_is_there(ring, (uint64_t)piece->iov_base, taken))
            return false;
        recorder_copy(copy, piece->iov_base, taken);
    }
    part_end(call->record, OUTCOME_BIT, size);
    return true;
}
