#include "reports/symbols/type_name.h"

#include <dwarf.h>

#include "common/base/memory.h"
#include "reports/symbols/placement.h"

enum {
    NESTING_MAX = 16
};

/* What goes around the name of the type that it is made from, or around its own name. */
static const struct decoration {
    int tag;
    bool is_derived;
    const char *before, *after;
} decorations[] = {
    {DW_TAG_pointer_type, true, "", "*"},           {DW_TAG_reference_type, true, "", "&"},
    {DW_TAG_rvalue_reference_type, true, "", "&&"}, {DW_TAG_const_type, true, "const ", ""},
    {DW_TAG_volatile_type, true, "volatile ", ""},  {DW_TAG_atomic_type, true, "_Atomic ", ""},
    {DW_TAG_restrict_type, true, "", ""},           {DW_TAG_array_type, true, "", ""},
    {DW_TAG_subroutine_type, true, "", "()"},       {DW_TAG_structure_type, false, "struct ", ""},
    {DW_TAG_union_type, false, "union ", ""},       {DW_TAG_enumeration_type, false, "enum ", ""},
};

static void put_dimensions(struct buffer *out, Dwarf_Die *array)
{
    Dwarf_Die dimension;
    FOR_EACH_CHILD (&dimension, array) {
        put_char(out, '[');
        if (dimension_fixed_length(&dimension) >= 0)
            put_signed(out, dimension_fixed_length(&dimension));
        put_char(out, ']');
    }
}

static void put_nested_name(struct buffer *out, Dwarf_Die *type, int depth)
{
    if (!type || depth == NESTING_MAX) {
        put_string(out, type ? "..." : "void");
        return;
    }
    int tag = dwarf_tag(type);
    struct decoration decoration = {.before = "", .after = ""};
    for (size_t i = 0; i < COUNT_OF(decorations); i++)
        if (decorations[i].tag == tag)
            decoration = decorations[i];
    Dwarf_Die room, *inner = decoration.is_derived ? die_type(type, &room) : NULL;
    if (inner && *decoration.before && dwarf_tag(inner) == DW_TAG_pointer_type)
        decoration.before = ""; /* it would seem to qualify what is pointed at */
    put_string(out, decoration.before);
    const char *name = die_string(type, DW_AT_name);
    if (decoration.is_derived)
        put_nested_name(out, inner, depth + 1);
    else
        put_string(out, name ? name : tag == DW_TAG_string_type ? "character" : "{...}");
    if (*decoration.after && out->size && out->data[out->size - 1] != '*')
        put_char(out, ' ');
    put_string(out, decoration.after);
    if (tag == DW_TAG_array_type)
        put_dimensions(out, type);
}

void put_type_name(struct buffer *out, Dwarf_Die *type)
{
    put_nested_name(out, type, 0);
}
