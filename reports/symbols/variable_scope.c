#include "reports/symbols/variable_scope.h"

#include <dwarf.h>

#include "reports/symbols/placement.h"

static bool read_snapshot(void *snapshot, uint64_t address, void *bytes, size_t size)
{
    return snapshot_read_memory(snapshot, address, bytes, size);
}

/* The innermost step of the real frame that made the call, if it has variables. */
static const struct call_step *calling_step(const struct call_step *step)
{
    const struct stack_frame *frame = step->frame;
    while (step->depth && step->frame == frame)
        step--;
    return step->frame && step->frame == frame + 1 && step->frame->state &&
                   step->source->scope_count
               ? step
               : NULL;
}

/* Not so after a tail call, which may also lead to a part or a copy of the same name. */
static bool site_calls(Dwarf_Die *site, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die called;
    if (!dwarf_formref_die(dwarf_attr(site, DW_AT_call_origin, &attribute), &called))
        return false;
    return called.addr == function->addr ||
           (dwarf_hasattr(&called, DW_AT_declaration) &&
            !dwarf_hasattr(function, DW_AT_abstract_origin) &&
            text_equal(text_of(die_symbol(&called)), text_of(die_symbol(function))));
}

static bool find_call_site(const struct call_step *caller, Dwarf_Die *site)
{
    for (size_t i = 0; i < caller->source->scope_count; i++) {
        FOR_EACH_CHILD (site, &caller->source->scopes[i]) {
            Dwarf_Attribute attribute;
            Dwarf_Addr address;
            if (dwarf_formaddr(dwarf_attr(site, DW_AT_call_return_pc, &attribute), &address) == 0 &&
                address == caller->frame->offset + 1)
                return true;
        }
    }
    return false;
}

/* Optimised code keeps no copy of an argument that it has done with, but the caller may. */
static bool read_entry_value(const struct expression_scope *scope, unsigned register_atom,
                             uint64_t *value)
{
    const struct call_step *step = scope->step, *caller = calling_step(step);
    Dwarf_Die site, argument;
    if (!caller || !find_call_site(caller, &site) ||
        !site_calls(&site, step->place->frames->scopes))
        return false;
    FOR_EACH_CHILD (&argument, &site) {
        Dwarf_Attribute attribute;
        if (single_operation(dwarf_attr(&argument, DW_AT_location, &attribute)) != register_atom)
            continue;
        struct expression_scope callers = variable_scope(scope->memory, caller);
        struct location result = {LOCATION_UNKNOWN, 0};
        die_locate(&callers, &argument, DW_AT_call_value, &result);
        *value = result.number;
        return result.kind != LOCATION_UNKNOWN;
    }
    return false;
}

struct expression_scope variable_scope(const struct snapshot *snapshot,
                                       const struct call_step *step)
{
    struct expression_scope scope = {
        step->frame->state,         .code_address = step->frame->offset,  .read = read_snapshot,
        .memory = (void *)snapshot, .read_entry_value = read_entry_value, .step = step};
    struct location base;
    if (die_locate(&scope, step->place->frames->scopes, DW_AT_frame_base, &base))
        scope.frame_base = base.number;
    return scope;
}
