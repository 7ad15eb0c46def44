/* The types and constants that the headers of arch/ leave to each CPU. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

/* The kernel's name for the clock that read_cycles reads. */
#define CYCLE_CLOCK_SOURCE "tsc"
#define VDSO_CLOCK_NAME "__vdso_clock_gettime"

struct registers {
    struct user_regs_struct cpu;
};

enum {
    ELF_MACHINE = EM_X86_64,
    WORD_SIZE = 8,
    RED_ZONE_SIZE = 128,
    SYSCALL_INSTRUCTION_SIZE = 2,
    CALL_INSTRUCTION_MAX = 8,
    PUSHED_BY_CALL = 8,
    SYSTEM_CALL_CODE_SIZE = 7,
    RESTARTS_ARE_HIDDEN = false,
    RINGS_HAVE_KEYS = false,
    /* For rewriting a site. */
    CODE_BEFORE_SITE = 224,
    CODE_WINDOW_SIZE = CODE_BEFORE_SITE + 160,
    CODE_EDIT_MAX = 7,
    STUB_SIZE = 32,
    STUB_REACH = 0x7f000000,
    /* DWARF's numbers. */
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    PROGRAM_COUNTER = 16,
    RETURN_ADDRESS = PROGRAM_COUNTER,
    CALLEE_SAVED_REGISTERS = 1 << 3 | 1 << FRAME_POINTER | 0xf << 12,
};

static inline uint64_t read_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

/* No sooner than all earlier instructions have run. */
static inline uint64_t read_cycles_in_order(void)
{
    __asm__ volatile("lfence" ::: "memory");
    return read_cycles();
}

static inline uint64_t plain_return_address(uint64_t saved)
{
    return saved;
}

/* Roughly. */
static inline uint64_t cycles_in(uint64_t ns)
{
    return 2 * ns;
}
