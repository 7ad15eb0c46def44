#include "reports/symbols/placement.h"

#include <dwarf.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/symbols/debug_info.h"

struct location location_displaced(struct location location, uint64_t bytes)
{
    if (location.kind == LOCATION_MEMORY)
        location.number += bytes;
    else if (bytes < sizeof location.number)
        location.number >>= 8 * bytes;
    else
        location.kind = LOCATION_UNKNOWN;
    return location;
}

unsigned single_operation(Dwarf_Attribute *expression)
{
    Dwarf_Op *ops;
    size_t count;
    return expression && dwarf_getlocation(expression, &ops, &count) == 0 && count == 1 ? ops->atom
                                                                                        : 0;
}

/* The operation itself, or a constant in place of an entry value that can be found. */
static Dwarf_Op resolved(const struct expression_scope *scope, Dwarf_Attribute *attribute,
                         const Dwarf_Op *op)
{
    Dwarf_Attribute inner;
    uint64_t value;
    if (op->atom == DW_OP_entry_value && dwarf_getlocation_attr(attribute, op, &inner) == 0 &&
        single_operation(&inner) &&
        scope->read_entry_value(scope, single_operation(&inner), &value))
        return (Dwarf_Op){.atom = DW_OP_constu, .number = value};
    return *op;
}

bool die_locate(const struct expression_scope *scope, Dwarf_Die *die, unsigned attribute,
                struct location *location)
{
    Dwarf_Attribute found;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_getlocation_addr(dwarf_attr(die, attribute, &found), scope->code_address, &ops,
                               &count, 1) != 1 ||
        !count)
        return false;
    Dwarf_Op *own = allocate(count * sizeof *own);
    for (size_t i = 0; i < count; i++)
        own[i] = resolved(scope, &found, &ops[i]);
    *location = expression_evaluate(scope, own, count);
    free(own);
    return true;
}

/* libdw presents a constant as an addition too. A virtual base needs more, and stays unknown. */
struct location member_locate(Dwarf_Die *member, struct location whole)
{
    Dwarf_Attribute offset;
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(member, DW_AT_data_member_location, &offset))
        return whole;
    if (dwarf_getlocation(&offset, &ops, &count) != 0 || count != 1 ||
        ops->atom != DW_OP_plus_uconst)
        return (struct location){LOCATION_UNKNOWN, 0};
    return location_displaced(whole, ops->number);
}

static bool read_integer(const struct expression_scope *scope, struct location location,
                         uint64_t size, int64_t *value)
{
    uint64_t word = 0;
    if (!size || size > sizeof word || !location_read(scope, location, &word, size))
        return false;
    *value = sign_extend(word, 8 * size);
    return true;
}

static bool read_variable(const struct expression_scope *scope, Dwarf_Die *variable, int64_t *value)
{
    struct location location;
    Dwarf_Die type;
    Dwarf_Word size;
    return die_locate(scope, variable, DW_AT_location, &location) && die_type(variable, &type) &&
           dwarf_aggregate_size(&type, &size) == 0 && read_integer(scope, location, size, value);
}

/* A constant, an expression, or a variable that holds it. With no scope, only the first. */
static bool read_property(const struct expression_scope *scope, Dwarf_Die *die, unsigned attribute,
                          int64_t *value)
{
    Dwarf_Attribute found;
    Dwarf_Die variable;
    struct location result;
    if (dwarf_formudata(dwarf_attr(die, attribute, &found), (Dwarf_Word *)value) == 0)
        return true;
    if (scope && dwarf_formref_die(dwarf_attr(die, attribute, &found), &variable))
        return read_variable(scope, &variable, value);
    if (!scope || !die_locate(scope, die, attribute, &result))
        return false;
    *value = (int64_t)result.number;
    return result.kind != LOCATION_UNKNOWN;
}

static int64_t dimension_length(const struct expression_scope *scope, Dwarf_Die *subrange)
{
    int64_t count, upper, lower = 0;
    Dwarf_Die unit;
    if (read_property(scope, subrange, DW_AT_count, &count))
        return count;
    dwarf_default_lower_bound(dwarf_srclang(dwarf_diecu(subrange, &unit, NULL, NULL)), &lower);
    if (!read_property(scope, subrange, DW_AT_upper_bound, &upper) ||
        (dwarf_hasattr(subrange, DW_AT_lower_bound) &&
         !read_property(scope, subrange, DW_AT_lower_bound, &lower)))
        return -1;
    return upper < lower ? 0 : (int64_t)((uint64_t)upper - lower + 1);
}

int64_t dimension_fixed_length(Dwarf_Die *subrange)
{
    return dimension_length(NULL, subrange);
}

bool array_is_unallocated(const struct expression_scope *scope, Dwarf_Die *array)
{
    int64_t is_there;
    return (read_property(scope, array, DW_AT_allocated, &is_there) ||
            read_property(scope, array, DW_AT_associated, &is_there)) &&
           !is_there;
}

/* `step` 0 is the one that changes fastest. */
static size_t dimension_index(const struct array_shape *shape, size_t step)
{
    return shape->is_first_minor ? step : shape->dimension_count - 1 - step;
}

static void fill_strides(struct array_shape *shape, uint64_t size)
{
    for (size_t step = 0; step < shape->dimension_count; step++) {
        struct dimension *dimension = &shape->dimensions[dimension_index(shape, step)];
        dimension->stride = dimension->stride ? dimension->stride : (int64_t)size;
        size = (uint64_t)dimension->stride * dimension->length;
    }
}

bool array_shape_read(const struct expression_scope *scope, Dwarf_Die *array,
                      struct location location, struct array_shape *shape)
{
    Dwarf_Die element, subrange;
    Dwarf_Word element_size;
    *shape = (struct array_shape){.data = location,
                                  .is_fixed = true,
                                  .is_first_minor = dwarf_arrayorder(array) == DW_ORD_col_major};
    if (!die_type(array, &element) || dwarf_aggregate_size(&element, &element_size) != 0 ||
        (dwarf_hasattr(array, DW_AT_data_location) &&
         !die_locate(scope, array, DW_AT_data_location, &shape->data)))
        return false;
    FOR_EACH_CHILD (&subrange, array) {
        struct dimension dimension = {dimension_length(scope, &subrange), 0};
        if (shape->dimension_count == DIMENSIONS_MAX || dimension.length < 0 ||
            dwarf_tag(&subrange) != DW_TAG_subrange_type ||
            (dwarf_hasattr(&subrange, DW_AT_byte_stride) &&
             !read_property(scope, &subrange, DW_AT_byte_stride, &dimension.stride)))
            return false;
        shape->is_fixed &= dimension_fixed_length(&subrange) >= 0;
        shape->dimensions[shape->dimension_count++] = dimension;
    }
    fill_strides(shape, element_size);
    return shape->dimension_count;
}

bool array_element_locate(const struct array_shape *shape, int64_t index, struct location *location)
{
    uint64_t offset = 0;
    for (size_t step = 0; step < shape->dimension_count; step++) {
        struct dimension dimension = shape->dimensions[dimension_index(shape, step)];
        if (!dimension.length)
            return false;
        offset += (uint64_t)(index % dimension.length) * dimension.stride;
        index /= dimension.length;
    }
    *location = location_displaced(shape->data, offset);
    return !index;
}

/* Unlike the other properties, an expression here gives the length's place and not its value. */
bool fortran_string_length(const struct expression_scope *scope, Dwarf_Die *string, int64_t *length)
{
    Dwarf_Attribute found;
    Dwarf_Die variable;
    struct location location;
    if (!dwarf_attr(string, DW_AT_string_length, &found))
        return read_property(scope, string, DW_AT_byte_size, length);
    if (dwarf_formref_die(&found, &variable))
        return read_variable(scope, &variable, length);
    uint64_t size = die_number(string, DW_AT_string_length_byte_size,
                               die_number(string, DW_AT_byte_size, sizeof *length));
    return die_locate(scope, string, DW_AT_string_length, &location) &&
           read_integer(scope, location, size, length);
}
