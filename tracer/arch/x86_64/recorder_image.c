#include "tracer/arch/recorder_image.h"

#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common/base/embed.h"
#include "tracer/arch/recorder_entry.h"

enum {
    ENABLE_SHADOW_STACK = 0x5001, /* ARCH_SHSTK_ENABLE */
    CAN_WRITE_GS = 2,             /* HWCAP2_FSGSBASE */
    DISPATCH_CALLS_TO_USER = 59,  /* PR_SET_SYSCALL_USER_DISPATCH */
};

EMBED_FILE(recorder_image, "recorder.bin");

static const struct recorder_labels *const labels = (const void *)recorder_image;

struct text recorder_code(void)
{
    return (struct text){recorder_image, (uintptr_t)recorder_image_end - (uintptr_t)recorder_image};
}

void recorder_call_range(uint64_t *start, uint64_t *end)
{
    *start = labels->helper_call;
    *end = labels->result_saved;
}

uint64_t recorder_call_address(void)
{
    return labels->call;
}

uint64_t recorder_entry(bool force_stop)
{
    return force_stop ? labels->bounce : labels->enter;
}

void recorder_set_ring(struct registers *registers, uint64_t ring_address)
{
    registers->cpu.gs_base = ring_address ? ring_address : RECORDER_ADDRESS;
}

uint64_t recorder_key(const struct registers *registers)
{
    (void)registers;
    return 0;
}

bool recorder_forget_key(pid_t tid, uint64_t key)
{
    (void)tid, (void)key;
    return true;
}

bool recorder_has_register(const struct registers *registers)
{
    return registers->cpu.gs_base >> 32 == RECORDER_ADDRESS >> 32;
}

uint64_t recorder_checked_entry(void)
{
    return getauxval(AT_HWCAP2) & CAN_WRITE_GS ? labels->check_register : 0;
}

void recorder_clear_ring(struct registers *registers)
{
    registers->cpu.gs_base = 0;
}

bool recorder_conflicts_with(int number, const uint64_t arguments[CALL_ARGUMENTS])
{
    int request = (int)arguments[0];
    if (number == SYS_arch_prctl)
        return request == ARCH_SET_GS || request == ARCH_GET_GS || request == ENABLE_SHADOW_STACK;
    return number == SYS_prctl && (request == PR_SET_TSC || request == DISPATCH_CALLS_TO_USER);
}

bool recorder_is_consulting(const struct registers *registers)
{
    return registers->cpu.rip == labels->consulted;
}

static enum recorder_stage locate(const struct ring *ring, const struct user_regs_struct *cpu)
{
    uint64_t address = cpu->rip;
    if (address < labels->enter || address >= labels->end) /* in record.c, or a call of its own */
        return ring->phase == PHASE_RETURNED ? AFTER_CALL : BEFORE_CALL;
    if (address < labels->call)
        return BEFORE_CALL;
    /* rcx tells a call that has yet to run from one that the kernel has rewound for a restart. */
    if (address == labels->call && cpu->rcx != address + SYSCALL_INSTRUCTION_SIZE)
        return AT_CALL;
    return address < labels->committed ? AFTER_CALL : AFTER_RECORDING;
}

static int64_t find_result(const struct ring *ring, const struct user_regs_struct *cpu)
{
    if (cpu->rip == labels->call)
        return cpu->rax == SYS_restart_syscall ? -ERESTART_RESTARTBLOCK : -ERESTARTSYS;
    return cpu->rip == labels->call + SYSCALL_INSTRUCTION_SIZE ? (int64_t)cpu->rax : ring->result;
}

enum recorder_stage recorder_unwind(const struct ring *ring, struct registers *registers)
{
    struct user_regs_struct *cpu = &registers->cpu;
    if ((cpu->rip >= labels->bounce && cpu->rip < labels->helper_call) ||
        (ring && cpu->rip >= labels->enter && cpu->rip < labels->registers_saved)) {
        if (cpu->rip >= labels->stack_switched)
            cpu->rsp = ring->app_stack;
        cpu->rip = cpu->r11;
        registers_cancel_call(registers);
        return BEFORE_CALL;
    }
    if (!ring || cpu->rip - RECORDER_ADDRESS >= RECORDER_CODE_SIZE)
        return IN_APP;

    enum recorder_stage where = locate(ring, cpu);
    struct saved_registers saved = *saved_registers_of(ring);
    bool has_run = where >= AFTER_CALL;
    cpu->rax = has_run ? (uint64_t)find_result(ring, cpu) : saved.number;
    cpu->rip = saved.stub_call + (has_run ? SYSCALL_INSTRUCTION_SIZE : 0);
    registers_set_call(registers, where == AFTER_CALL ? (int)saved.number : -1, saved.arguments);
    cpu->rsp = ring->app_stack;
    cpu->eflags = cpu->r11 = saved.flags;
    cpu->rbx = saved.rbx;
    cpu->rbp = saved.rbp;
    cpu->r12 = saved.r12;
    cpu->r13 = saved.r13;
    cpu->r14 = saved.r14;
    cpu->r15 = saved.r15;
    return where;
}
