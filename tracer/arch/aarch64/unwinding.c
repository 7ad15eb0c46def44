#include "tracer/arch/unwinding.h"

#include <sys/syscall.h>

#include "common/elf/dwarf_expression.h"
#include "filters/arch/native.h"

#define LANDING_PAD UINT32_C(0xd503245f) /* bti c */

struct dwarf_registers dwarf_registers_of(const struct registers *registers)
{
    /* Those that come from a ring alone lack what the recorder never touches. */
    const uint64_t all = (UINT64_C(2) << PROGRAM_COUNTER) - 1, untouched = 1 << 7 | 0x7ff << 18;
    struct dwarf_registers found = {.known = registers->tid ? all : all & ~untouched};
    memcpy(found.values, &registers->cpu, (PROGRAM_COUNTER + 1) * sizeof *found.values);
    return found;
}

struct dwarf_registers dwarf_registers_of_blocked(uint64_t stack, uint64_t address,
                                                  const uint64_t arguments[CALL_ARGUMENTS])
{
    struct dwarf_registers registers = {0};
    register_set(&registers, STACK_POINTER, stack);
    register_set(&registers, PROGRAM_COUNTER, address);
    for (int i = 0; arguments && i < CALL_ARGUMENTS; i++)
        register_set(&registers, i, arguments[i]);
    return registers;
}

static uint32_t instruction_at(const uint8_t *code, size_t index)
{
    uint32_t instruction;
    memcpy(&instruction, code + index * sizeof instruction, sizeof instruction);
    return instruction;
}

/* The vDSO's return from a handler has no rules, or on older kernels rules that skip a frame. */
bool unwind_signal_frame(const struct expression_scope *scope, struct dwarf_registers *interrupted)
{
    const uint64_t *own = scope->frame->registers.values;
    uint32_t code[2];
    if (!scope->read(scope->memory, own[PROGRAM_COUNTER], code, sizeof code) ||
        !LOADS_NUMBER(code[0]) || LOADED_NUMBER(code[0]) != SYS_rt_sigreturn ||
        code[1] != SYSCALL_INSTRUCTION ||
        !scope->read(scope->memory, own[STACK_POINTER] + SIGNAL_FRAME_REGISTERS,
                     interrupted->values, (PROGRAM_COUNTER + 1) * sizeof *own))
        return false;
    interrupted->known = (UINT64_C(2) << PROGRAM_COUNTER) - 1;
    return true;
}

static struct branch direct_branch(uint32_t instruction, uint64_t address)
{
    return (struct branch){BRANCH_DIRECT, address + 4 * sign_extend(instruction, 26)};
}

struct branch code_call_before(const uint8_t code[CALL_INSTRUCTION_MAX], uint64_t end)
{
    uint32_t call = instruction_at(code, 0);
    if (end % sizeof call == 0 && call >> 26 == 0x25) /* bl */
        return direct_branch(call, end - sizeof call);
    bool is_computed = end % sizeof call == 0 && (call & 0xfefff000) == 0xd63f0000; /* any blr */
    return (struct branch){is_computed ? BRANCH_COMPUTED : BRANCH_NONE, 0};
}

struct branch code_leading_jump(const uint8_t *code, size_t size, uint64_t address)
{
    if (size < 3 * sizeof(uint32_t))
        return (struct branch){BRANCH_NONE, 0};
    size_t at = instruction_at(code, 0) == LANDING_PAD;
    uint32_t first = instruction_at(code, at), second = instruction_at(code, at + 1);
    address += at * sizeof first;
    if (first >> 26 == 0x05) /* b */
        return direct_branch(first, address);
    /* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
    if ((first & 0x9f00001f) != 0x90000010 || (second & 0xffc003ff) != 0xf9400211)
        return (struct branch){BRANCH_NONE, 0};
    uint64_t pages = sign_extend((first >> 5 & 0x7ffff) << 2 | (first >> 29 & 3), 21);
    uint64_t offset = (uint64_t)(second >> 10 & 0xfff) * WORD_SIZE;
    return (struct branch){BRANCH_THROUGH_SLOT, (((address >> 12) + pages) << 12) + offset};
}

/* Compilers put a frame's record at either end of it, so its size would not say where that is. */
uint64_t code_stack_growth(const uint8_t *code, size_t size)
{
    (void)code, (void)size;
    return 0;
}

bool code_stack_varies(const uint8_t *code, size_t size)
{
    (void)code, (void)size;
    return true;
}

/* mov x8, #NUMBER; some other moves; svc */
int code_system_call(const uint8_t code[SYSTEM_CALL_CODE_SIZE])
{
    size_t at = SYSTEM_CALL_CODE_SIZE / sizeof(uint32_t) - 1;
    if (instruction_at(code, at) != SYSCALL_INSTRUCTION)
        return -1;
    while (at-- > 0) {
        uint32_t instruction = instruction_at(code, at);
        if (LOADS_NUMBER(instruction))
            return syscall_from_native(LOADED_NUMBER(instruction));
        bool is_branch = (instruction >> 26 & 7) == 5;
        if (is_branch || (instruction & 31) == NUMBER_REGISTER)
            break;
    }
    return -1;
}
