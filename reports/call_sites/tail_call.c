#include "reports/call_sites/tail_call.h"

#include <dwarf.h>
#include <stdlib.h>

#include "filters/mpi_function.h"

enum {
    NESTING_MAX = 64
};

/* DWARF 5 and the GNU extension before it have different names for these two. */
static bool find_callee(Dwarf_Die *call, Dwarf_Die *callee)
{
    Dwarf_Attribute attribute;
    int tag = dwarf_tag(call);
    return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
           dwarf_formref_die(
               dwarf_attr(call, tag == DW_TAG_call_site ? DW_AT_call_origin : DW_AT_abstract_origin,
                          &attribute),
               callee) &&
           die_symbol(callee);
}

/* An address inside the instruction, or 0. */
static uint64_t address_of(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address;
    if (dwarf_formaddr(dwarf_attr(call, DW_AT_call_return_pc, &attribute), &address) == 0 ||
        dwarf_lowpc(call, &address) == 0)
        return address - 1;
    return dwarf_formaddr(dwarf_attr(call, DW_AT_call_pc, &attribute), &address) == 0 ? address : 0;
}

static bool is_named(Dwarf_Die *callee, const char *function)
{
    char *mpi_name = mpi_function_name(die_symbol(callee), &(bool){false});
    bool is_equal =
        strcmp(die_symbol(callee), function) == 0 || (mpi_name && strcmp(mpi_name, function) == 0);
    free(mpi_name);
    return is_equal;
}

/* Returns how many there are, and leaves the last one's address. */
static int find_jumps(Dwarf_Die *scope, const char *function, int depth, uint64_t *address)
{
    int count = 0;
    Dwarf_Die child, callee;
    FOR_EACH_CHILD (&child, scope) {
        bool jumps = dwarf_hasattr(&child, DW_AT_call_tail_call) ||
                     dwarf_hasattr(&child, DW_AT_GNU_tail_call);
        if (jumps && find_callee(&child, &callee) && is_named(&callee, function)) {
            *address = address_of(&child);
            count++;
        } else if (depth < NESTING_MAX && dwarf_tag(&child) != DW_TAG_subprogram) {
            count += find_jumps(&child, function, depth + 1, address);
        }
    }
    return count;
}

static bool find_callee_at(const struct code_place *place, uint64_t offset, Dwarf_Die *callee)
{
    const struct source_frame *frame = &place->frames[place->frame_count - 1];
    Dwarf_Die call;
    for (size_t i = 0; i < frame->scope_count; i++)
        FOR_EACH_CHILD (&call, &frame->scopes[i])
            if (find_callee(&call, callee) && address_of(&call) == offset)
                return true;
    return false;
}

uint64_t follow_tail_call(struct symbolizer *symbolizer, const struct code_module *module,
                          uint64_t offset, const char *function)
{
    Dwarf_Die callee;
    if (!find_callee_at(symbolizer_locate(symbolizer, module, offset), offset, &callee) ||
        is_named(&callee, function))
        return offset;
    Dwarf_Addr start;
    if (dwarf_lowpc(&callee, &start) != 0)
        start = symbolizer_find_function(symbolizer, module, die_symbol(&callee));
    const struct source_frame *body = symbolizer_locate(symbolizer, module, start)->frames;
    uint64_t jump = 0;
    bool is_sure = body->scope_count && find_jumps(body->scopes, function, 0, &jump) == 1 && jump;
    return is_sure ? jump : offset;
}
