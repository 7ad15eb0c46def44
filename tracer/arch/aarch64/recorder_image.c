#include "tracer/arch/recorder_image.h"

#include <sys/prctl.h>

#include "common/base/embed.h"
#include "tracer/arch/recorder_entry.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/mappings.h"

enum {
    DISPATCH_CALLS_TO_USER = 59, /* PR_SET_SYSCALL_USER_DISPATCH */
    ENABLE_SHADOW_STACK = 75,    /* PR_SET_SHADOW_STACK_STATUS */
    FIRST_SPILLED = 15,
    FLAG_BITS = 28,
};

struct ring_pointer {
    uint64_t key, ring;
};

EMBED_FILE(recorder_image, "recorder.bin");

static const struct recorder_labels *const labels = (const void *)recorder_image;

struct text recorder_code(void)
{
    return (struct text){recorder_image, (uintptr_t)recorder_image_end - (uintptr_t)recorder_image};
}

void recorder_call_range(uint64_t *start, uint64_t *end)
{
    *start = RECORDER_ADDRESS + labels->helper_call;
    *end = RECORDER_ADDRESS + labels->result_saved;
}

uint64_t recorder_call_address(void)
{
    return RECORDER_ADDRESS + labels->call;
}

uint64_t recorder_entry(bool force_stop)
{
    return !force_stop;
}

/* The table is private memory, so a fork gets its own. With a full bucket, the thread's calls stop.
 */
static bool point_key_at(pid_t tid, uint64_t key, uint64_t ring)
{
    uint64_t hash = key ^ key >> RING_TABLE_BITS;
    hash = (hash ^ hash >> 2 * RING_TABLE_BITS) >> 12 & ((1 << RING_TABLE_BITS) - 1);
    uint64_t address = RECORDER_ADDRESS + RING_TABLE_OFFSET + (hash << RING_BUCKET_BITS);
    struct ring_pointer bucket[(1 << RING_BUCKET_BITS) / sizeof(struct ring_pointer)];
    if (!app_memory_read(tid, address, bucket, sizeof bucket))
        return false;
    const size_t count = sizeof bucket / sizeof *bucket;
    size_t at = 0;
    while (at < count && bucket[at].key != key)
        at++;
    if (at < count ? bucket[at].ring == ring : !ring)
        return true;
    for (size_t i = 0; at == count && i < count; i++)
        at = bucket[i].ring ? at : i;
    return at < count && mapping_write_code(tid, address + at * sizeof *bucket,
                                            &(struct ring_pointer){key, ring}, sizeof *bucket);
}

void recorder_set_ring(struct registers *registers, uint64_t ring_address)
{
    point_key_at(registers->tid, registers->thread_pointer, ring_address);
}

uint64_t recorder_key(const struct registers *registers)
{
    return registers->thread_pointer;
}

bool recorder_forget_key(pid_t tid, uint64_t key)
{
    return point_key_at(tid, key, 0);
}

bool recorder_has_register(const struct registers *registers)
{
    (void)registers;
    return true;
}

void recorder_clear_ring(struct registers *registers)
{
    recorder_set_ring(registers, 0);
}

/* A process that cannot be dumped closes the table to us. */
bool recorder_conflicts_with(int number, const uint64_t arguments[CALL_ARGUMENTS])
{
    int request = (int)arguments[0];
    return number == SYSCALL_prctl && (request == DISPATCH_CALLS_TO_USER || request == PR_SET_TSC ||
                                       (request == ENABLE_SHADOW_STACK && arguments[1]) ||
                                       (request == PR_SET_DUMPABLE && !arguments[1]));
}

bool recorder_is_consulting(const struct registers *registers)
{
    return registers->cpu.pc == RECORDER_ADDRESS + labels->consulted;
}

static enum recorder_stage locate(const struct ring *ring, uint64_t offset)
{
    if (offset < labels->look_up || offset >= labels->end) /* in C, or a call of its own */
        return ring->phase == PHASE_RETURNED ? AFTER_CALL : BEFORE_CALL;
    if (offset < labels->call)
        return BEFORE_CALL;
    return offset < labels->committed ? AFTER_CALL : AFTER_RECORDING;
}

/* At the instruction itself, only the kernel knows whether the call has been interrupted. Callers
 * ask then only to look, or because the thread is dying. */
static int64_t find_result(const struct ring *ring, const struct registers *registers,
                           uint64_t offset)
{
    if (offset == labels->call)
        return -ERESTARTSYS;
    return offset == labels->call + SYSCALL_INSTRUCTION_SIZE ? registers_result(registers)
                                                             : ring->result;
}

static uint64_t stub_of(uint64_t inside)
{
    return inside & -(uint64_t)STUB_SIZE;
}

enum recorder_stage recorder_unwind(const struct ring *ring, struct registers *registers)
{
    struct user_regs_struct *cpu = &registers->cpu;
    uint64_t offset = cpu->pc - RECORDER_ADDRESS;
    if (offset == 0 || (offset >= labels->look_up && offset < labels->registers_saved)) {
        if (offset > labels->look_up)
            app_memory_read(registers->tid, cpu->sp + RECORDER_SPILL, &cpu->regs[FIRST_SPILLED],
                            2 * sizeof *cpu->regs);
        registers_set_address(registers, stub_of(cpu->regs[RETURN_ADDRESS]) + STUB_DECLINED);
        return BEFORE_CALL;
    }
    if (!ring || offset >= RECORDER_CODE_SIZE)
        return IN_APP;

    bool is_before_call =
        offset == labels->call && registers->tid && !registers_may_be_rewound(registers);
    enum recorder_stage where = is_before_call ? AT_CALL : locate(ring, offset);
    struct saved_registers saved = *saved_registers_of(ring);
    bool has_run = where >= AFTER_CALL;
    int64_t result = find_result(ring, registers, offset);
    memcpy(cpu->regs, saved.arguments, sizeof saved.arguments);
    memcpy(cpu->regs + 9, saved.x9_to_x17, sizeof saved.x9_to_x17);
    cpu->regs[6] = saved.x6;
    cpu->regs[NUMBER_REGISTER] = saved.number;
    cpu->regs[FRAME_POINTER] = saved.frame_pointer;
    cpu->regs[RETURN_ADDRESS] = saved.link;
    cpu->sp = saved.stack;
    cpu->pstate = (cpu->pstate & ((1 << FLAG_BITS) - 1)) | saved.flags;
    registers->first = saved.arguments[0];
    registers->call = where == AFTER_CALL ? (int)saved.number : -1;
    if (has_run)
        registers_set_result(registers, result);
    registers_set_address(registers, stub_of(saved.stub_return) + STUB_CALL +
                                         (has_run ? SYSCALL_INSTRUCTION_SIZE : 0));
    return where;
}
