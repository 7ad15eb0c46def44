/* Between the interposer's C and the CPU's interposer_entry.S, which calls it around each call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Has at least `result`, `return_address`, `caller_frame_pointer` and both kinds of arguments. */
struct saved_call;

/* What to do next: call the target with that much of the stack, or with -1 jump to it. */
struct onward {
    uint64_t target;
    int64_t stack_bytes;
};

#pragma GCC visibility push(hidden)
extern const char interposer_stubs[], interposer_return[], interposer_just_return[];
struct onward interposer_enter(struct saved_call *saved, uint32_t index);
void interposer_leave(struct saved_call *saved);
int interposer_personality(int version, int actions);
#pragma GCC visibility pop

#include "cpu_interposer.h"
