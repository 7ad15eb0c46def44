/* What recorder_entry.S lays down for the recorder's C and for the tracer. */
#pragma once

#include "cpu.h"

/* The app's registers, at the top of the ring's stack. */
struct saved_registers {
    uint64_t r15, r14, r13, r12, rbp, rbx;
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t number;
    uint64_t stub_call; /* the stub's own syscall instruction */
    uint64_t flags;
};

/* The start of the recorder: addresses of its labels, in rising order. */
struct recorder_labels {
    uint64_t bounce; /* first, so that a thread without a ring can use this as its ring */
    uint64_t check_register, helper_call;
    uint64_t enter;
    uint64_t stack_switched;
    uint64_t registers_saved;
    uint64_t call;
    uint64_t result_saved;
    uint64_t consulted;
    uint64_t committed;
    uint64_t end;
};

static inline void recorder_copy(void *to, const void *from, uint64_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* Where stubs must go if the app can set gs unseen; else 0. */
uint64_t recorder_checked_entry(void);
