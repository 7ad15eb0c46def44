/* Between the recorder's C and the CPU's recorder_entry.S, which calls it around each call. */
#pragma once

#include "tracer/shared/ring.h"

/* struct saved_registers: the app's, with at least the native `number` and the `arguments`. */
#include "cpu_recorder.h"

struct commit {
    uint64_t *address; /* NULL hands the call to the tracer */
    uint64_t value;
};

struct commit recorder_before(struct ring *ring, uint64_t native, uint32_t first_argument);
struct commit recorder_after(struct ring *ring, int64_t result);
/* A system call of the recorder's own, which never stops. */
int64_t recorder_call(int64_t native, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);

static inline const struct saved_registers *saved_registers_of(const struct ring *ring)
{
    return (const struct saved_registers *)(ring->stack + RING_STACK_WORDS) - 1;
}
