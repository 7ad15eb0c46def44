#include "tracer/arch/unwinding.h"

#include <Zydis/Zydis.h>

#include "common/elf/dwarf_expression.h"

struct instruction {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct dwarf_registers dwarf_registers_of(const struct registers *registers)
{
    const struct user_regs_struct *cpu = &registers->cpu;
    return (struct dwarf_registers){(2U << PROGRAM_COUNTER) - 1,
                                    {cpu->rax, cpu->rdx, cpu->rcx, cpu->rbx, cpu->rsi, cpu->rdi,
                                     cpu->rbp, cpu->rsp, cpu->r8, cpu->r9, cpu->r10, cpu->r11,
                                     cpu->r12, cpu->r13, cpu->r14, cpu->r15, cpu->rip}};
}

struct dwarf_registers dwarf_registers_of_blocked(uint64_t stack, uint64_t address,
                                                  const uint64_t arguments[CALL_ARGUMENTS])
{
    static const int argument_registers[CALL_ARGUMENTS] = {5, 4, 1, 10, 8, 9};
    struct dwarf_registers registers = {0};
    register_set(&registers, STACK_POINTER, stack);
    register_set(&registers, PROGRAM_COUNTER, address);
    for (int i = 0; arguments && i < CALL_ARGUMENTS; i++)
        register_set(&registers, argument_registers[i], arguments[i]);
    return registers;
}

/* The C library has rules for it. */
bool unwind_signal_frame(const struct expression_scope *scope, struct dwarf_registers *interrupted)
{
    (void)scope, (void)interrupted;
    return false;
}

static bool decode(struct instruction *instruction, const uint8_t *code, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, code, size, &instruction->is, instruction->operands));
}

static struct branch branch_of(const struct instruction *instruction, uint64_t address)
{
    const ZydisDecodedOperand *operand = &instruction->operands[0];
    ZyanU64 target;
    if (!ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction->is, operand, address, &target)))
        return (struct branch){BRANCH_COMPUTED, 0};
    bool is_direct = operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    return (struct branch){is_direct ? BRANCH_DIRECT : BRANCH_THROUGH_SLOT, target};
}

struct branch code_call_before(const uint8_t code[CALL_INSTRUCTION_MAX], uint64_t end)
{
    /* The likeliest first: a call's last bytes can read as a shorter call. */
    static const uint8_t lengths[] = {5, 6, 2, 3, 4, 7, 8};
    for (const uint8_t *length = lengths; length < lengths + sizeof lengths; length++) {
        struct instruction call;
        if (decode(&call, code + CALL_INSTRUCTION_MAX - *length, *length) &&
            call.is.mnemonic == ZYDIS_MNEMONIC_CALL && call.is.length == *length)
            return branch_of(&call, end - *length);
    }
    return (struct branch){BRANCH_NONE, 0};
}

struct branch code_leading_jump(const uint8_t *code, size_t size, uint64_t address)
{
    struct instruction next;
    for (size_t at = 0; decode(&next, code + at, size - at); at += next.is.length) {
        if (next.is.mnemonic == ZYDIS_MNEMONIC_JMP)
            return branch_of(&next, address + at);
        if (next.is.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
            break;
    }
    return (struct branch){BRANCH_NONE, 0};
}

uint64_t code_stack_growth(const uint8_t *code, size_t size)
{
    int64_t growth = 0;
    struct instruction next;
    for (size_t at = 0;
         decode(&next, code + at, size - at) && next.is.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;
         at += next.is.length) {
        const ZydisDecodedOperand *operands = next.operands;
        bool moves_stack = next.is.operand_count_visible == 2 &&
                           operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                           operands[0].reg.value == ZYDIS_REGISTER_RSP &&
                           operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
        if (next.is.mnemonic == ZYDIS_MNEMONIC_PUSH && operands[0].size == 64 &&
            operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER && !moves_stack)
            growth += WORD_SIZE;
        bool subtracts = next.is.mnemonic == ZYDIS_MNEMONIC_SUB;
        if (moves_stack && (subtracts || next.is.mnemonic == ZYDIS_MNEMONIC_ADD)) {
            growth += subtracts ? operands[1].imm.value.s : -operands[1].imm.value.s;
            break; /* what follows may be a first call's arguments, which do not stay */
        }
    }
    return growth > 0 ? growth : 0;
}

static bool varies_stack(const struct instruction *instruction)
{
    const int64_t probe_interval = 4096;
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];
    if (instruction->is.operand_count_visible != 2 || to->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        to->reg.value != ZYDIS_REGISTER_RSP)
        return false;
    if (from->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return from->reg.value != ZYDIS_REGISTER_RBP;
    return instruction->is.mnemonic == ZYDIS_MNEMONIC_AND ||
           (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && from->imm.value.s == probe_interval);
}

bool code_stack_varies(const uint8_t *code, size_t size)
{
    struct instruction next;
    for (size_t at = 0; decode(&next, code + at, size - at); at += next.is.length)
        if (varies_stack(&next))
            return true;
    return false;
}

/* mov $NUMBER, %eax; syscall */
int code_system_call(const uint8_t code[SYSTEM_CALL_CODE_SIZE])
{
    return code[0] == 0xb8 && memcmp(code + 3, "\0\0\x0f\x05", 4) == 0 ? code[1] | code[2] << 8
                                                                       : -1;
}
