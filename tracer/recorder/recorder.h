/* What the recorder's files share. They run inside the app, on the ring's stack, with no libc and
 * no vector registers. */
#pragma once

#include <sys/syscall.h>

#include "tracer/arch/recorder_entry.h"
#include "tracer/shared/fd_hint.h"

#pragma GCC visibility push(hidden)

/* The call in progress. */
struct recorded_call {
    struct ring *ring;
    const struct recorder_rule *rule;
    const uint64_t *arguments;
    struct ring_record *record;
};

static inline bool ring_has_room(const struct ring *ring, uint64_t head, uint64_t size)
{
    return head <= RING_CAPACITY_MAX && size <= RING_CAPACITY_MAX && head + size <= ring->limit;
}

/* Where the bytes of the record's next part go. */
static inline void *part_begin(const struct ring_record *record)
{
    return (char *)record + record->size + sizeof(uint64_t);
}

static inline bool part_fits(const struct recorded_call *call, uint64_t size)
{
    return size <= RING_CAPACITY_MAX &&
           ring_has_room(call->ring, call->ring->head, call->rule->room + 2 * sizeof size + size);
}

static inline void part_end(struct ring_record *record, unsigned bit, uint64_t size)
{
    *(uint64_t *)((char *)record + record->size) = size;
    record->memory_mask |= bit;
    record->size += sizeof size + ((size + 7) & -8);
}

static inline volatile uint8_t *hint_of(const struct ring *ring, uint64_t fd)
{
    return (uint8_t *)ring->hints + (uint16_t)fd;
}

/* Those that return a bool give false if the tracer must see the call. */

/* descriptors.c */
bool descriptor_is_known(const struct ring *ring, int fd);
bool descriptors_before(const struct recorded_call *call);
void positions_before(const struct recorded_call *call);
void positions_after(const struct recorded_call *call);
void descriptors_after(const struct recorded_call *call);
int64_t position_of(uint64_t fd);
/* Of a copy, as an index into its arguments. */
int target_index(const struct recorder_rule *rule);

/* app_memory.c */
/* For pointers that the kernel has not read. Pages that were there are remembered. */
bool memory_is_there(struct ring *ring, uint64_t address, uint64_t size);
/* Or UNKNOWN. */
int64_t sum_iovec(struct ring *ring, uint64_t address, uint64_t count);
void copy_pointed_at(const struct recorded_call *call);
/* Before the call, which puts its answer in the same place. */
bool copy_lock_question(const struct recorded_call *call);
bool copy_output(const struct recorded_call *call);

/* requests.c */
bool copy_requests(const struct recorded_call *call);
bool copy_completions(const struct recorded_call *call);

/* uring.c */
bool uring_before(const struct recorded_call *call);
bool uring_after(const struct recorded_call *call);

/* endings.c: after any call, even one that is only counted. */
bool ended_as_untraced(const struct recorded_call *call);

/* probe.c: asks which file an open has given, before the app can close, move or remove it. */
void probe_opened_file(const struct recorded_call *call);

#pragma GCC visibility pop
