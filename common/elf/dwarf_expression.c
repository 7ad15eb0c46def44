#include "common/elf/dwarf_expression.h"

#include <dwarf.h>

enum {
    DEPTH_MAX = 32
};

struct machine {
    const struct expression_scope *scope;
    uint64_t stack[DEPTH_MAX];
    int depth;
    bool is_value;
    bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
    machine->failed |= machine->depth == DEPTH_MAX;
    if (!machine->failed)
        machine->stack[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, int below_top)
{
    machine->failed |= below_top >= machine->depth;
    return machine->failed ? 0 : machine->stack[machine->depth - 1 - below_top];
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= !machine->failed;
    return value;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    const struct dwarf_registers *registers = &machine->scope->frame->registers;
    machine->failed |= !register_is_known(registers, number);
    if (!machine->failed)
        push(machine, registers->values[number] + offset);
}

static void push_based(struct machine *machine, uint64_t base, uint64_t offset)
{
    machine->failed |= !base;
    push(machine, base + offset);
}

static void dereference(struct machine *machine, uint64_t size)
{
    struct location top = {LOCATION_MEMORY, pop(machine)};
    uint64_t value = 0;
    machine->failed |= size > sizeof value || !location_read(machine->scope, top, &value, size);
    push(machine, value);
}

static void combine(struct machine *machine, uint8_t atom)
{
    uint64_t b = pop(machine), a = pop(machine);
    const struct {
        uint8_t atom;
        uint64_t result;
    } results[] = {
        {DW_OP_plus, a + b},
        {DW_OP_minus, a - b},
        {DW_OP_mul, a * b},
        {DW_OP_and, a & b},
        {DW_OP_or, a | b},
        {DW_OP_xor, a ^ b},
        {DW_OP_shl, b < 64 ? a << b : 0},
        {DW_OP_shr, b < 64 ? a >> b : 0},
        {DW_OP_shra, (int64_t)a >> (b < 64 ? b : 63)},
        {DW_OP_eq, a == b},
        {DW_OP_ne, a != b},
        {DW_OP_ge, (int64_t)a >= (int64_t)b},
        {DW_OP_gt, (int64_t)a > (int64_t)b},
        {DW_OP_le, (int64_t)a <= (int64_t)b},
        {DW_OP_lt, (int64_t)a < (int64_t)b},
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        if (results[i].atom == atom) {
            push(machine, results[i].result);
            return;
        }
    }
    machine->failed = true;
}

static void execute(struct machine *machine, const Dwarf_Op *op)
{
    const struct expression_scope *scope = machine->scope;
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, op->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, op->number);
        break;
    case DW_OP_addr:
        push(machine, op->number + scope->frame->bias);
        break;
    case DW_OP_reg0 ... DW_OP_reg31:
    case DW_OP_regx:
        push_register(machine, op->atom == DW_OP_regx ? op->number : op->atom - 0U - DW_OP_reg0, 0);
        machine->is_value = true;
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, op->atom - DW_OP_breg0, op->number);
        break;
    case DW_OP_bregx:
        push_register(machine, op->number, op->number2);
        break;
    case DW_OP_fbreg:
        push_based(machine, scope->frame_base, op->number);
        break;
    case DW_OP_call_frame_cfa:
        push_based(machine, scope->frame->cfa, 0);
        break;
    case DW_OP_push_object_address:
        push_based(machine, scope->object, 0);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + op->number);
        break;
    case DW_OP_neg:
        push(machine, -pop(machine));
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(machine, peek(machine, op->atom == DW_OP_over));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        dereference(machine, op->atom == DW_OP_deref ? sizeof(uint64_t) : op->number);
        break;
    case DW_OP_stack_value:
        machine->is_value = true;
        break;
    default:
        combine(machine, op->atom);
    }
}

struct location expression_evaluate(const struct expression_scope *scope, const Dwarf_Op *ops,
                                    size_t count)
{
    struct machine machine = {.scope = scope};
    for (size_t i = 0; i < count && !machine.failed; i++)
        execute(&machine, &ops[i]);
    uint64_t number = pop(&machine);
    if (machine.failed)
        return (struct location){LOCATION_UNKNOWN, 0};
    return (struct location){machine.is_value ? LOCATION_VALUE : LOCATION_MEMORY, number};
}

bool location_read(const struct expression_scope *scope, struct location location, void *bytes,
                   size_t size)
{
    if (location.kind == LOCATION_MEMORY)
        return scope->read(scope->memory, location.number, bytes, size);
    if (location.kind == LOCATION_UNKNOWN || size > sizeof location.number)
        return false;
    memcpy(bytes, &location.number, size);
    return true;
}
