/* What recorder_entry.S lays down for the recorder's C and for the tracer. */
#pragma once

#include "cpu.h"

/* The app's registers that the recorder changes, at the top of the ring's stack. */
struct saved_registers {
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t x6, number;
    uint64_t x9_to_x17[9], link;
    uint64_t flags, stack;
    uint64_t stub_return, ring;
    uint64_t frame_pointer, padding; /* not changed: for unwinding a thread without stopping it */
};

/* After the recorder's first instruction: offsets of its labels, in rising order. */
struct recorder_labels {
    uint32_t jump;
    uint32_t helper_call;
    uint32_t look_up;
    uint32_t registers_saved;
    uint32_t call;
    uint32_t result_saved;
    uint32_t consulted;
    uint32_t committed;
    uint32_t end;
};

static inline void recorder_copy(void *to, const void *from, uint64_t size)
{
    __builtin_memcpy(to, from, size);
}
