/* What workloads must do in this CPU's own way. */
#pragma once

#include <sys/prctl.h>

#define WRITE_CODE "\x08\x08\x80\xd2\x01\0\0\xd4\xc0\x03\x5f\xd6" /* mov x8, #64; svc #0; ret */
#define WRITE_CODE_SITE 4

static inline long write_from_here(int fd, const void *bytes, long size)
{
    register long x0 __asm__("x0") = fd, x2 __asm__("x2") = size, x8 __asm__("x8") = SYS_write;
    register const void *x1 __asm__("x1") = bytes;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
    return x0;
}

/* The register by which the recorder finds a thread's ring. */
static inline uint64_t get_thread_register(void)
{
    uint64_t pointer;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
    return pointer;
}

static inline void set_thread_register(uint64_t pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

static inline void ask_for_shadow_stack(void)
{
    prctl(75, 0x100, 0, 0, 0); /* PR_SET_SHADOW_STACK_STATUS, with no feature that exists */
}

#ifdef WITH_MACHINE_STATE
struct machine_state {
    uint64_t registers[31];
    uint64_t vector;
    uint64_t flags;
};

/* Loads the state, makes lseek(x0, x1, x2) twice, and stores it again. x0 and x8 are copied. */
void seek_with_state(const struct machine_state *in, struct machine_state *out);
__asm__(
    ".macro each operation, base, list:vararg\n"
    ".irp n, \\list\n \\operation x\\n, [\\base, #8 * \\n]\n.endr\n.endm\n"
    ".text\n.balign 4\nseek_with_state:\n"
    "sub sp, sp, #256\n stp x0, x1, [sp]\n each str, sp, 18,19,20,21,22,23,24,25,26,27,28,29,30\n"
    "ldr x8, [x0, #64]\n str x8, [x1, #64]\n ldr x8, [x0]\n str x8, [x1]\n str x8, [sp, #16]\n"
    "ldr x8, [x0, #256]\n msr nzcv, x8\n ldr d0, [x0, #248]\n"
    "each ldr, x0, 1,2,3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
    "mov x8, #62\n ldr x0, [sp, #16]\n svc #0\n ldr x0, [sp, #16]\n svc #0\n ldr x0, [sp, #8]\n"
    "each str, x0, 1,2,3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
    "mrs x8, nzcv\n str x8, [x0, #256]\n str d0, [x0, #248]\n"
    "each ldr, sp, 18,19,20,21,22,23,24,25,26,27,28,29,30\n add sp, sp, #256\n ret\n");

static inline uint64_t possible_flags(uint64_t bits)
{
    return bits & 0xf0000000;
}
#endif
