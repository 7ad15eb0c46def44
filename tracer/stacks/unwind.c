#include "tracer/stacks/unwind.h"

#include <dwarf.h>

Dwarf_Frame *unwind_rules(struct address_space *space, uint64_t address)
{
    const struct loaded_module *module = address_space_module(space, address);
    Dwarf_Frame *rules;
    bool found = module && dwarf_cfi_addrframe(module->cfi, address - module->bias, &rules) == 0;
    return found ? rules : NULL;
}

int unwind_base_register(Dwarf_Frame *rules)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(rules, &ops, &count) != 0 || count == 0)
        return -1;
    uint64_t number = ops->atom == DW_OP_bregx ? ops->number : ops->atom - 0U - DW_OP_breg0;
    return number < DWARF_REGISTERS ? (int)number : -1;
}

struct branch unwind_call_before(struct address_space *space, uint64_t address)
{
    const struct region *region = address_space_region(space, address - 1);
    uint8_t code[CALL_INSTRUCTION_MAX];
    if (!region || !region->is_code ||
        !address_space_read(space, address - sizeof code, code, sizeof code))
        return (struct branch){BRANCH_NONE, 0};
    return code_call_before(code, address);
}

static bool return_to(struct address_space *space, uint64_t address, struct unwind_cursor *caller)
{
    address = plain_return_address(address);
    register_set(&caller->frame.registers, PROGRAM_COUNTER, address);
    return unwind_call_before(space, address).kind != BRANCH_NONE;
}

/* As at a function's first instruction. */
static bool return_at_once(struct address_space *space, struct unwind_cursor *cursor,
                           struct unwind_cursor *caller)
{
    const struct dwarf_registers *own = &cursor->frame.registers;
    uint64_t stack = own->values[STACK_POINTER], address = own->values[RETURN_ADDRESS];
    if ((PUSHED_BY_CALL ? !address_space_read(space, stack, &address, sizeof address)
                        : !register_is_known(own, RETURN_ADDRESS)) ||
        !return_to(space, address, caller))
        return false;
    cursor->frame.cfa = stack + PUSHED_BY_CALL;
    register_set(&caller->frame.registers, STACK_POINTER, cursor->frame.cfa);
    return true;
}

/* For generated code, and a call through a bad pointer: a return address or a frame pointer. */
static enum unwind_step step_without_rules(struct address_space *space,
                                           struct unwind_cursor *cursor,
                                           struct unwind_cursor *caller)
{
    const struct dwarf_registers *own = &cursor->frame.registers;
    struct dwarf_registers *restored = &caller->frame.registers;
    uint64_t base = own->values[FRAME_POINTER], record[2];
    if (!cursor->is_after_call && return_at_once(space, cursor, caller))
        return UNWIND_MOVED;
    if (!register_is_known(own, STACK_POINTER) && !base)
        return UNWIND_AT_END;
    if (!register_is_known(own, FRAME_POINTER) || base < own->values[STACK_POINTER] ||
        !address_space_read(space, base, record, sizeof record))
        return UNWIND_LOST;
    restored->known = 0;
    register_set(restored, FRAME_POINTER, record[0]);
    /* Only a call that pushes its return address puts that at the very end of the frame. Otherwise
     * the stack pointer is no more than a bound, and the rest of the walk goes by records too. */
    restored->values[STACK_POINTER] = base + sizeof record;
    if (PUSHED_BY_CALL)
        register_set(restored, STACK_POINTER, cursor->frame.cfa = base + sizeof record);
    return return_to(space, record[1], caller) ? UNWIND_MOVED : UNWIND_LOST;
}

/* Returns false if there is no rule for it. libdw's own idea of which registers a call keeps is
 * wrong in some releases, so that is left to the caller. */
static bool restore_register(const struct expression_scope *scope, Dwarf_Frame *rules, int number,
                             struct dwarf_registers *registers)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(rules, number, room, &ops, &count) != 0 || count == 0)
        return false;
    uint64_t value;
    registers->known &= ~(UINT64_C(1) << number);
    if (location_read(scope, expression_evaluate(scope, ops, count), &value, sizeof value))
        register_set(registers, number, value);
    return true;
}

/* A function that makes no calls may leave its return address in the register. */
static bool keeps_return_address(Dwarf_Frame *rules)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    return !PUSHED_BY_CALL &&
           dwarf_frame_register(rules, RETURN_ADDRESS, room, &ops, &count) == 0 && !ops;
}

enum unwind_step unwind_step(struct address_space *space, Dwarf_Frame *rules,
                             struct unwind_cursor *cursor, struct unwind_cursor *caller)
{
    const struct dwarf_registers *own = &cursor->frame.registers;
    struct dwarf_registers *restored = &caller->frame.registers;
    *caller = (struct unwind_cursor){.frame.registers = *own, .is_after_call = true};
    restored->known &= CALLEE_SAVED_REGISTERS;
    struct expression_scope scope = {&cursor->frame, .read = address_space_read, .memory = space};
    if (rules)
        dwarf_frame_info(rules, NULL, NULL, &cursor->is_signal);
    if ((!rules || cursor->is_signal) && unwind_signal_frame(&scope, restored)) {
        cursor->is_signal = true;
        caller->is_after_call = false;
        return UNWIND_MOVED;
    }
    if (!rules || !register_is_known(own, STACK_POINTER))
        return step_without_rules(space, cursor, caller);

    int base = unwind_base_register(rules);
    if (base >= 0 && !register_is_known(own, base))
        return UNWIND_NEEDS_REGISTER;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(rules, &ops, &count) != 0 ||
        !(cursor->frame.cfa = expression_evaluate(&scope, ops, count).number))
        return UNWIND_LOST;
    if (!restore_register(&scope, rules, RETURN_ADDRESS, restored)) {
        if (!keeps_return_address(rules))
            return UNWIND_AT_END;
        if (!cursor->is_after_call && register_is_known(own, RETURN_ADDRESS))
            register_set(restored, RETURN_ADDRESS, own->values[RETURN_ADDRESS]);
    }
    if (!register_is_known(restored, RETURN_ADDRESS))
        return UNWIND_LOST;
    register_set(restored, PROGRAM_COUNTER, plain_return_address(restored->values[RETURN_ADDRESS]));
    register_set(restored, STACK_POINTER, cursor->frame.cfa);
    for (int number = 0; number < RETURN_ADDRESS; number++)
        restore_register(&scope, rules, number, restored);

    /* A signal's frame may lead to another stack, and to any address. */
    caller->is_after_call = !cursor->is_signal;
    if (cursor->is_signal)
        return UNWIND_MOVED;
    if (!restored->values[PROGRAM_COUNTER])
        return UNWIND_AT_END;
    /* vfork keeps its return address in a register, so the innermost frame can be empty. */
    bool rises = cursor->frame.cfa >= own->values[STACK_POINTER] + cursor->is_after_call;
    return rises ? UNWIND_MOVED : UNWIND_LOST;
}
