/* What the interposer's C code needs to know of the CPU and its calling convention. */
#pragma once

#include "cpu.h"

enum {
    REGISTER_ARGUMENTS = 8
};

/* As interposer_entry.S lays it out. */
struct saved_call {
    uint64_t arguments[REGISTER_ARGUMENTS];
    uint64_t result_address, padding; /* x8 */
    uint64_t result, second_result;
    uint64_t caller_frame_pointer;
    uint64_t return_address;
    uint64_t stack_arguments[];
};

static inline struct onward return_at_once(struct saved_call *saved, uint64_t result)
{
    saved->arguments[0] = result;
    return (struct onward){(uint64_t)interposer_just_return, -1};
}

/* Of a function whose arguments are all integers or pointers. */
static inline uint64_t *saved_argument(struct saved_call *saved, int index)
{
    return index < REGISTER_ARGUMENTS ? &saved->arguments[index]
                                      : &saved->stack_arguments[index - REGISTER_ARGUMENTS];
}

static inline int64_t system_call(int64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                  uint64_t e, uint64_t f)
{
    register uint64_t x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register uint64_t x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    register int64_t x8 __asm__("x8") = number;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return (int64_t)x0;
}

/* Another library's resolver can call a stub before the interposer has been relocated. */
static inline bool thread_storage_is_ready(void)
{
    int64_t offset;
    __asm__("adrp %0, :gottprel:this_thread; ldr %0, [%0, #:gottprel_lo12:this_thread]"
            : "=r"(offset));
    return offset != 0;
}

/* glibc keeps it mangled with the process's pointer guard. */
static inline uint64_t jump_buffer_stack_pointer(const uint64_t *buffer, uint64_t guard)
{
    return buffer[13] ^ guard;
}
