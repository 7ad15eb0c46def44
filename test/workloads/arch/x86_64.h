/* What workloads must do in this CPU's own way. */
#pragma once

#include <asm/prctl.h>

#define WRITE_CODE "\xb8\x01\0\0\0\x0f\x05\xc3" /* mov $1, %eax; syscall; ret */
#define WRITE_CODE_SITE 5

static inline long write_from_here(int fd, const void *bytes, long size)
{
    long result;
    __asm__ volatile(".fill 256, 1, 0x90\n mov %1, %%eax\n syscall"
                     : "=a"(result)
                     : "i"(SYS_write), "D"(fd), "S"(bytes), "d"(size)
                     : "rcx", "r11", "memory");
    return result;
}

/* The register by which the recorder finds a thread's ring. */
static inline uint64_t get_thread_register(void)
{
    uint64_t base;
    __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}

static inline void set_thread_register(uint64_t base)
{
    __asm__ volatile("wrgsbase %0" : : "r"(base));
}

static inline void ask_for_shadow_stack(void)
{
    syscall(SYS_arch_prctl, 0x5001, 0x100); /* ARCH_SHSTK_ENABLE, with no feature that exists */
}

#ifdef WITH_MACHINE_STATE
struct machine_state {
    uint64_t registers[12];
    uint64_t red_zone[16];
    uint64_t vector;
    uint64_t flags;
};

/* Loads the state, makes lseek(rdi, rsi, rdx) from both kinds of site, and stores it again. */
void seek_with_state(const struct machine_state *in, struct machine_state *out);
__asm__(".text\n.balign 512\n.fill 256, 1, 0x90\n"
        "seek_with_state:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rsi\n push %\\r\n.endr\n"
        "mov %rdi, %rax\n pushq 232(%rax)\n popfq\n movq 224(%rax), %xmm0\n"
        ".set i, 0\n.rept 16\n mov 96+i(%rax), %rcx\n mov %rcx, -128+i(%rsp)\n.set i, i+8\n.endr\n"
        ".set i, 0\n.irp r, rdi, rsi, rdx, r10, r8, r9, rbx, rbp, r12, r13, r14, r15\n"
        " mov i(%rax), %\\r\n.set i, i+8\n.endr\n"
        "mov $8, %eax\n syscall\n"
        "mov $8, %ecx\n mov %ecx, %eax\n syscall\n .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n"
        "mov (%rsp), %rax\n"
        ".set i, 0\n.irp r, rdi, rsi, rdx, r10, r8, r9, rbx, rbp, r12, r13, r14, r15\n"
        " mov %\\r, i(%rax)\n.set i, i+8\n.endr\n"
        ".set i, 0\n.rept 16\n mov -128+i(%rsp), %rcx\n mov %rcx, 96+i(%rax)\n.set i, i+8\n.endr\n"
        "movq %xmm0, 224(%rax)\n pushfq\n popq 232(%rax)\n cld\n"
        ".irp r, rsi, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n.endr\n ret\n");

static inline uint64_t possible_flags(uint64_t bits)
{
    const uint64_t always_set = 0x202, arithmetic_and_direction = 0xcd5;
    return always_set | (bits & arithmetic_and_direction);
}
#endif
