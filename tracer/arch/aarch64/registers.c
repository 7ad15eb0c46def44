#include "tracer/arch/registers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "common/launch/proc.h"
#include "filters/arch/native.h"
#include "filters/syscall.h"
#include "tracer/inspect/app_memory.h"

enum {
    STOP_MARK_REGISTER = 7, /* at a call's exit, the kernel shows 1 in place of the app's value */
    BRANCH_TYPE_BITS = 3 << 10,
    SIGNAL_FRAME_MAX = 16384,
    PAGE_MIN = 4096,
};

static bool get_set(pid_t tid, uintptr_t kind, void *value, size_t size)
{
    return ptrace(PTRACE_GETREGSET, tid, (void *)kind, &(struct iovec){value, size}) == 0;
}

static bool put_set(pid_t tid, uintptr_t kind, const void *value, size_t size)
{
    return ptrace(PTRACE_SETREGSET, tid, (void *)kind, &(struct iovec){(void *)value, size}) == 0;
}

bool registers_get(pid_t tid, struct registers *registers)
{
    *registers = (struct registers){.tid = tid};
    struct iovec room = {&registers->cpu, sizeof registers->cpu};
    if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &room) != 0)
        return false;
    registers->is_32_bit = room.iov_len < sizeof registers->cpu;
    registers->first = registers->cpu.regs[0];
    get_set(tid, NT_ARM_TLS, &registers->thread_pointer, sizeof registers->thread_pointer);
    return get_set(tid, NT_ARM_SYSTEM_CALL, &registers->call, sizeof registers->call);
}

bool registers_set(pid_t tid, const struct registers *registers)
{
    struct registers real = *registers;
    if (real.is_past_restart && real.call >= 0 && result_is_restart(registers_result(&real)))
        registers_rewind(&real);
    if (real.is_past_restart)
        registers_cancel_call(&real);
    return real.is_32_bit || (put_set(tid, NT_PRSTATUS, &real.cpu, sizeof real.cpu) &&
                              put_set(tid, NT_ARM_SYSTEM_CALL, &real.call, sizeof real.call));
}

bool registers_show_foreign_call(const struct registers *registers)
{
    return registers->is_32_bit;
}

int registers_number(const struct registers *registers)
{
    return syscall_from_native(registers->call);
}

void registers_arguments(const struct registers *registers, uint64_t arguments[CALL_ARGUMENTS])
{
    memcpy(arguments, registers->cpu.regs, CALL_ARGUMENTS * sizeof *arguments);
    arguments[0] = registers->first;
}

void registers_set_call(struct registers *registers, int number,
                        const uint64_t arguments[CALL_ARGUMENTS])
{
    registers_restore_call(registers, number, arguments);
    registers->cpu.regs[0] = number < 0 ? (uint64_t)-ENOSYS : arguments[0];
}

void registers_restore_call(struct registers *registers, int number,
                            const uint64_t arguments[CALL_ARGUMENTS])
{
    /* Many numbers share the row for those that are out of range. */
    if (number != registers_number(registers))
        registers->call = syscall_to_native(number);
    registers->first = arguments[0];
    memcpy(registers->cpu.regs + 1, arguments + 1, (CALL_ARGUMENTS - 1) * sizeof *arguments);
}

void registers_recall_first(struct registers *registers, uint64_t first_argument)
{
    registers->first = first_argument;
}

int64_t registers_result(const struct registers *registers)
{
    return (int64_t)registers->cpu.regs[0];
}

void registers_set_result(struct registers *registers, int64_t result)
{
    registers->cpu.regs[0] = result;
}

uint64_t registers_address(const struct registers *registers)
{
    return registers->cpu.pc;
}

/* A thread that has just taken an indirect branch would have to land on a `bti`. */
void registers_set_address(struct registers *registers, uint64_t address)
{
    registers->cpu.pc = address;
    registers->cpu.pstate &= ~(uint64_t)BRANCH_TYPE_BITS;
}

void registers_cancel_call(struct registers *registers)
{
    registers->call = -1;
}

void registers_rewind(struct registers *registers)
{
    if (registers->call >= 0)
        registers->cpu.regs[NUMBER_REGISTER] = registers->call;
    registers->cpu.regs[0] = registers->first;
    registers->cpu.pc -= SYSCALL_INSTRUCTION_SIZE;
    registers_cancel_call(registers);
}

static bool has_call_at(pid_t tid, uint64_t address)
{
    uint32_t instruction;
    return app_memory_read(tid, address, &instruction, sizeof instruction) &&
           instruction == SYSCALL_INSTRUCTION;
}

/* A handler's return leaves the thread just where a call's does, and its frame below the stack. */
static bool may_come_from_handler(const struct registers *registers)
{
    uint64_t words[PAGE_MIN / WORD_SIZE], top = registers->cpu.sp;
    for (uint64_t page = top & -PAGE_MIN; top - page < SIGNAL_FRAME_MAX; page -= PAGE_MIN) {
        if (!app_memory_read(registers->tid, page, words, sizeof words))
            break;
        for (size_t i = 0; i < PAGE_MIN / WORD_SIZE && page + i * WORD_SIZE < top; i += 2)
            if (words[i] == top && words[i + 1] == registers->cpu.pc)
                return true;
    }
    return false;
}

/* The kernel still has it, but shows it in /proc only for a thread that seems to be in a call. */
static bool find_first_argument(struct registers *registers, int call)
{
    char path[PROC_PATH_SIZE], text[256], *next;
    pid_t tid = registers->tid;
    bool found = put_set(tid, NT_ARM_SYSTEM_CALL, &call, sizeof call) &&
                 proc_read(proc_path(path, tid, "task/%d/syscall", tid), text, sizeof text) > 0 &&
                 strtol(text, &next, 10) == call;
    put_set(tid, NT_ARM_SYSTEM_CALL, &registers->call, sizeof registers->call);
    if (found)
        registers->first = strtoull(next, NULL, 16);
    return found;
}

void registers_see_call(struct registers *registers)
{
    struct user_regs_struct *cpu = &registers->cpu;
    int call = (int)cpu->regs[NUMBER_REGISTER];
    if (registers->is_32_bit || registers->call >= 0 || call < 0)
        return;
    if (has_call_at(registers->tid, cpu->pc)) {
        cpu->pc += SYSCALL_INSTRUCTION_SIZE;
        registers_set_result(registers, -ERESTARTNOHAND);
    } else if (!has_call_at(registers->tid, cpu->pc - SYSCALL_INSTRUCTION_SIZE) ||
               may_come_from_handler(registers) || !find_first_argument(registers, call)) {
        return;
    }
    registers->call = call;
    registers->is_past_restart = true;
}

/* Not all that are never rewound, but those which would keep a waiting signal from its handler. */
bool registers_may_be_rewound(const struct registers *registers)
{
    int number = syscall_from_native((int)registers->cpu.regs[NUMBER_REGISTER]);
    return number != SYSCALL_rt_sigprocmask && number != SYSCALL_rt_sigaction &&
           number != SYSCALL_rt_sigpending && number != SYSCALL_rt_sigtimedwait &&
           number != SYSCALL_exit;
}

void registers_return_to(struct registers *registers, const struct registers *at_exit)
{
    if (result_is_restart(registers_result(at_exit)))
        return; /* the kernel has rewound it, and will settle it */
    uint64_t kept = registers->cpu.regs[STOP_MARK_REGISTER];
    *registers = *at_exit;
    registers->cpu.regs[STOP_MARK_REGISTER] = kept;
    registers_cancel_call(registers);
}

uint64_t registers_scratch(const struct registers *registers, size_t size)
{
    return (registers->cpu.sp - RED_ZONE_SIZE - size) & ~UINT64_C(15);
}

bool handler_will_restart_call(pid_t tid, const struct registers *registers)
{
    int64_t result;
    return app_memory_read(tid, registers->cpu.sp + SIGNAL_FRAME_REGISTERS, &result,
                           sizeof result) &&
           result != -EINTR;
}
