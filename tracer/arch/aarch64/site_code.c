/* A site's `svc` becomes one `b`, which the architecture lets us change under running threads. The
 * kernel flushes the instruction cache for what is written through /proc/PID/mem. */
#include "tracer/arch/site_code.h"

#include <sys/syscall.h>

#include "tracer/inspect/app_memory.h"
#include "tracer/shared/ring.h"

enum {
    STUB_RECORDED = 12,
    STUB_RECORDED_JUMP = 16,
    STUB_RETURN = STUB_CALL + SYSCALL_INSTRUCTION_SIZE,
    SCRATCH = 17,
};

static uint32_t branch(uint64_t from, uint64_t to)
{
    return 0x14000000 | ((to - from) >> 2 & 0x3ffffff);
}

/* Direct branches need no landing pad, and our own pages are not guarded by BTI. */
static void write_code(struct site_code *code)
{
    const uint32_t pair = (STUB_SPILL / 8 & 0x7f) << 15 | RETURN_ADDRESS << 10 | 31 << 5 | SCRATCH;
    const uint32_t save = 0xa9000000 | pair, restore = 0xa9400000 | pair;
    const uint32_t stub[] = {
        save,                                               /* stp x17, x30, [sp, #STUB_SPILL] */
        0xd2c00000 | RECORDER_ADDRESS >> 32 << 5 | SCRATCH, /* mov x17, #RECORDER_ADDRESS */
        0xd63f0000 | SCRATCH << 5,                          /* blr x17 */
        restore,                                            /* the recorder has made the call */
        branch(code->stub_address + STUB_RECORDED_JUMP, code->return_address),
        restore, /* it has declined */
        SYSCALL_INSTRUCTION,
        branch(code->stub_address + STUB_RETURN, code->return_address),
    };
    code->jump.address = code->return_address - SYSCALL_INSTRUCTION_SIZE;
    memcpy(code->stub, stub, sizeof stub);
    memcpy(code->jump.after, &(uint32_t){branch(code->jump.address, code->stub_address)},
           SYSCALL_INSTRUCTION_SIZE);
}

bool site_code_plan(struct site_code *code, const struct code_window *window, int number,
                    uint64_t stub_address)
{
    uint32_t site, next = 0;
    memcpy(&site, window->present + window->site, sizeof site);
    if (window->site + 2 * sizeof site <= window->size)
        memcpy(&next, window->original + window->site + sizeof site, sizeof next);
    /* A thread may unmap its own stack and then exit, and a stub needs the stack. */
    if (site != SYSCALL_INSTRUCTION || number == SYSCALL_exit ||
        (LOADS_NUMBER(next) && LOADED_NUMBER(next) == SYS_exit))
        return false;
    *code = (struct site_code){.jump.size = sizeof site, .fixed_number = -1};
    memcpy(code->jump.before, &site, sizeof site);
    site_code_move(code, window->address + window->site + sizeof site, stub_address);
    return true;
}

void site_code_move(struct site_code *code, uint64_t return_address, uint64_t stub_address)
{
    code->return_address = return_address;
    code->stub_address = stub_address;
    write_code(code);
}

uint64_t site_code_stub_call(const struct site_code *code)
{
    return code->stub_address + STUB_CALL;
}

bool site_code_leave(const struct site_code *code, struct registers *registers)
{
    struct user_regs_struct *cpu = &registers->cpu;
    uint64_t offset = cpu->pc - code->stub_address, spilled[2];
    if (offset >= STUB_SIZE)
        return false;
    if (((offset > 0 && offset <= STUB_RECORDED) || offset == STUB_DECLINED) &&
        app_memory_read(registers->tid, cpu->sp + STUB_SPILL, spilled, sizeof spilled)) {
        cpu->regs[SCRATCH] = spilled[0];
        cpu->regs[RETURN_ADDRESS] = spilled[1];
    }
    bool has_run = offset == STUB_RECORDED || offset == STUB_RECORDED_JUMP || offset == STUB_RETURN;
    registers_set_address(registers,
                          code->return_address - (has_run ? 0 : SYSCALL_INSTRUCTION_SIZE));
    return true;
}

void site_code_repeat(const struct site_code *code, struct registers *registers)
{
    registers_rewind(registers);
    registers->cpu.pc = code->jump.address;
}
