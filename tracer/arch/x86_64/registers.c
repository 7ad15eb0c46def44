#include "tracer/arch/registers.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <ucontext.h>

#include "tracer/inspect/app_memory.h"

enum {
    CODE_SEGMENT_64_BIT = 0x33,
    X32_CALL_BIT = 0x40000000,
};

bool registers_get(pid_t tid, struct registers *registers)
{
    return ptrace(PTRACE_GETREGS, tid, NULL, &registers->cpu) == 0;
}

bool registers_set(pid_t tid, const struct registers *registers)
{
    return ptrace(PTRACE_SETREGS, tid, NULL, &registers->cpu) == 0;
}

bool registers_show_foreign_call(const struct registers *registers)
{
    /* Only the syscall instruction copies its return address to rcx; int $0x80 does not. */
    const struct user_regs_struct *cpu = &registers->cpu;
    int number = registers_number(registers);
    return cpu->cs != CODE_SEGMENT_64_BIT || cpu->rcx != cpu->rip ||
           (number > 0 && (number & X32_CALL_BIT));
}

int registers_number(const struct registers *registers)
{
    return (int)registers->cpu.orig_rax;
}

void registers_arguments(const struct registers *registers, uint64_t arguments[CALL_ARGUMENTS])
{
    const struct user_regs_struct *cpu = &registers->cpu;
    const uint64_t values[] = {cpu->rdi, cpu->rsi, cpu->rdx, cpu->r10, cpu->r8, cpu->r9};
    memcpy(arguments, values, sizeof values);
}

void registers_set_call(struct registers *registers, int number,
                        const uint64_t arguments[CALL_ARGUMENTS])
{
    struct user_regs_struct *cpu = &registers->cpu;
    cpu->orig_rax = number;
    cpu->rdi = arguments[0];
    cpu->rsi = arguments[1];
    cpu->rdx = arguments[2];
    cpu->r10 = arguments[3];
    cpu->r8 = arguments[4];
    cpu->r9 = arguments[5];
}

void registers_restore_call(struct registers *registers, int number,
                            const uint64_t arguments[CALL_ARGUMENTS])
{
    registers_set_call(registers, number, arguments);
}

void registers_recall_first(struct registers *registers, uint64_t first_argument)
{
    (void)registers, (void)first_argument;
}

int64_t registers_result(const struct registers *registers)
{
    return (int64_t)registers->cpu.rax;
}

void registers_set_result(struct registers *registers, int64_t result)
{
    registers->cpu.rax = result;
}

uint64_t registers_address(const struct registers *registers)
{
    return registers->cpu.rip;
}

void registers_set_address(struct registers *registers, uint64_t address)
{
    registers->cpu.rip = address;
}

void registers_cancel_call(struct registers *registers)
{
    registers->cpu.orig_rax = -1;
}

void registers_rewind(struct registers *registers)
{
    registers->cpu.rax = registers->cpu.orig_rax;
    registers->cpu.rip -= SYSCALL_INSTRUCTION_SIZE;
    registers_cancel_call(registers);
}

void registers_see_call(struct registers *registers)
{
    (void)registers;
}

bool registers_may_be_rewound(const struct registers *registers)
{
    return registers_number(registers) >= 0;
}

void registers_return_to(struct registers *registers, const struct registers *at_exit)
{
    *registers = *at_exit;
}

uint64_t registers_scratch(const struct registers *registers, size_t size)
{
    return (registers->cpu.rsp - RED_ZONE_SIZE - size) & ~UINT64_C(15);
}

bool handler_will_restart_call(pid_t tid, const struct registers *registers)
{
    /* Every handler gets the interrupted context as its third argument. */
    uint64_t saved_rax = registers->cpu.rdx + offsetof(ucontext_t, uc_mcontext.gregs[REG_RAX]);
    int64_t result;
    return app_memory_read(tid, saved_rax, &result, sizeof result) && result != -EINTR;
}
