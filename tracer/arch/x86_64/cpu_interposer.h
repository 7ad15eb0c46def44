/* What the interposer's C code needs to know of the CPU and its calling convention. */
#pragma once

#include "cpu.h"

enum {
    REGISTER_ARGUMENTS = 6
};

/* As interposer_entry.S lays it out. */
struct saved_call {
    uint64_t arguments[REGISTER_ARGUMENTS];
    uint64_t rax, r10;
    uint64_t result, second_result;
    uint64_t caller_frame_pointer;
    uint64_t return_address;
    uint64_t stack_arguments[];
};

static inline struct onward return_at_once(struct saved_call *saved, uint64_t result)
{
    saved->rax = result;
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
    register uint64_t r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* Another library's resolver can call a stub before the interposer has been relocated. */
static inline bool thread_storage_is_ready(void)
{
    int64_t offset;
    __asm__("mov this_thread@gottpoff(%%rip), %0" : "=r"(offset));
    return offset != 0;
}

/* glibc keeps it mangled with the process's pointer guard. */
static inline uint64_t jump_buffer_stack_pointer(const uint64_t *buffer, uint64_t guard)
{
    return (buffer[6] >> 17 | buffer[6] << 47) ^ guard;
}
