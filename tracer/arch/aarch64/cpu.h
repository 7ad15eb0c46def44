/* The types and constants that the headers of arch/ leave to each CPU. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* The kernel's name for the clock that read_cycles reads. */
#define CYCLE_CLOCK_SOURCE "arch_sys_counter"
#define VDSO_CLOCK_NAME "__kernel_clock_gettime"

struct registers {
    struct user_regs_struct cpu;
    int call;       /* the kernel's number of the call in progress, or -1 */
    uint64_t first; /* its first argument, which its result replaces in x0 */
    uint64_t thread_pointer;
    pid_t tid; /* 0 if they were not read from a thread */
    bool is_32_bit;
    bool is_past_restart; /* see registers_see_call */
};

enum {
    ELF_MACHINE = EM_AARCH64,
    WORD_SIZE = 8,
    RED_ZONE_SIZE = 128, /* the ABI has none, but Go keeps a word there */
    SYSCALL_INSTRUCTION_SIZE = 4,
    CALL_INSTRUCTION_MAX = 4,
    PUSHED_BY_CALL = 0,
    SYSTEM_CALL_CODE_SIZE = 32,
    RESTARTS_ARE_HIDDEN = true,
    RINGS_HAVE_KEYS = true,
    /* For rewriting a site. */
    CODE_BEFORE_SITE = 64,
    CODE_WINDOW_SIZE = CODE_BEFORE_SITE + 8,
    CODE_EDIT_MAX = 4,
    STUB_SIZE = 32,
    STUB_REACH = 0x7f00000,
    /* DWARF's numbers. */
    FRAME_POINTER = 29,
    RETURN_ADDRESS = 30,
    STACK_POINTER = 31,
    PROGRAM_COUNTER = 32,
    CALLEE_SAVED_REGISTERS = 0x7ff << 19,
    /* This CPU's own. */
    NUMBER_REGISTER = 8,
    SIGNAL_FRAME_REGISTERS = 312, /* the offset of x0 in it; sp and pc follow x30 */
    STUB_DECLINED = 20,           /* offsets in a stub: see site_code.c */
    STUB_CALL = 24,
};

#define SYSCALL_INSTRUCTION UINT32_C(0xd4000001)
#define LOADS_NUMBER(instruction) (((instruction)&0x7fe0001f) == (0x52800000 | NUMBER_REGISTER))
#define LOADED_NUMBER(instruction) ((int)((instruction) >> 5 & 0xffff))

/* Without the barrier, the counter may be read long before its turn. */
static inline uint64_t read_cycles(void)
{
    uint64_t cycles;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

/* After all earlier instructions, and before all later ones. */
static inline uint64_t read_cycles_in_order(void)
{
    uint64_t cycles;
    __asm__ volatile("dsb ld; isb; mrs %0, cntvct_el0; isb" : "=r"(cycles) : : "memory");
    return cycles;
}

/* Roughly. The counter runs at anything from 25 MHz to 1 GHz. */
static inline uint64_t cycles_in(uint64_t ns)
{
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    return (hertz * ns >> 30) + 1;
}

/* A saved return address may be signed in its top bits. Older CPUs take xpaclri for a nop. */
static inline uint64_t plain_return_address(uint64_t saved)
{
    register uint64_t link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link));
    return link;
}
