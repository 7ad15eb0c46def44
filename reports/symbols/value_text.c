#include "reports/symbols/value_text.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/symbols/debug_info.h"
#include "reports/symbols/placement.h"
#include "reports/symbols/scalar_text.h"

enum {
    ELEMENTS_MAX = 8,
    NESTING_MAX = 3,
    BASES_MAX = 8, /* levels of them */
};

/* See scalar_text.h. */
typedef bool value_writer(struct printer *printer, struct object *object);

static void put_object(struct printer *printer, Dwarf_Die *type, struct location location);

static bool holds_characters(Dwarf_Die *type)
{
    Dwarf_Die element;
    const char *name = die_type(type, &element) && dwarf_peel_type(&element, &element) == 0
                           ? die_string(&element, DW_AT_name)
                           : NULL;
    return name && strcmp(name, "char") == 0;
}

static bool put_fortran_string(struct printer *printer, struct object *object)
{
    int64_t length;
    return fortran_string_length(printer->scope, &object->type, &length) && length >= 0 &&
           put_characters(printer, object->location, length);
}

static bool is_at_hand(const struct printer *printer, struct location location)
{
    return location_read(printer->scope, location, &(char){0}, 1);
}

/* Only a variable's own target: a pointer inside a structure may lead round in a circle. */
static bool put_target(struct printer *printer, Dwarf_Die *pointer, struct location target)
{
    Dwarf_Die type;
    if (printer->depth > 1 || !die_type(pointer, &type) || dwarf_peel_type(&type, &type) != 0 ||
        (dwarf_tag(&type) != DW_TAG_structure_type && dwarf_tag(&type) != DW_TAG_class_type) ||
        dwarf_hasattr(&type, DW_AT_declaration) || !is_at_hand(printer, target))
        return false;
    put_char(printer->out, '&');
    put_object(printer, &type, target);
    return true;
}

static bool put_pointer(struct printer *printer, struct object *object)
{
    struct location target = {LOCATION_MEMORY, 0};
    if (!location_read(printer->scope, object->location, &target.number, sizeof target.number))
        return false;
    Dwarf_Die referent;
    if (dwarf_tag(&object->type) != DW_TAG_pointer_type)
        put_object(printer, die_type(&object->type, &referent), target);
    else if (!target.number)
        put_string(printer->out, "NULL");
    /* An address differs from rank to rank, so what it leads to is shown where possible. */
    else if (holds_characters(&object->type) ? !put_characters(printer, target, UINT64_MAX)
                                             : !put_target(printer, &object->type, target))
        put_hex(printer->out, target.number);
    return true;
}

/* The shape, unless the type gives it; then all dimensions as one, in the order of memory. */
static void put_elements(struct printer *printer, Dwarf_Die *type, const struct array_shape *shape)
{
    for (size_t i = 0; !shape->is_fixed && i < shape->dimension_count; i++)
        put_format(printer->out, "[%" PRId64 "]", shape->dimensions[i].length);
    put_string(printer->out, shape->is_fixed ? "{" : " {");
    struct location element;
    for (int i = 0; array_element_locate(shape, i, &element); i++) {
        put_string(printer->out, i ? ", " : "");
        if (i == ELEMENTS_MAX || !is_at_hand(printer, element)) {
            put_string(printer->out, "...");
            break;
        }
        put_object(printer, type, element);
    }
    put_char(printer->out, '}');
}

static bool put_array(struct printer *printer, struct object *object)
{
    if (array_is_unallocated(printer->scope, &object->type)) {
        put_string(printer->out, "<not allocated>");
        return true;
    }
    struct array_shape shape;
    Dwarf_Die element;
    if (!array_shape_read(printer->scope, &object->type, object->location, &shape) ||
        (shape.is_fixed && !is_at_hand(printer, shape.data)))
        return false;
    if (holds_characters(&object->type) && shape.dimension_count == 1)
        return put_characters(printer, shape.data, shape.dimensions->length);
    put_elements(printer, die_type(&object->type, &element), &shape);
    return true;
}

static bool is_data_member(Dwarf_Die *member)
{
    return dwarf_tag(member) == DW_TAG_member && !dwarf_hasattr(member, DW_AT_declaration);
}

/* Returns false if the entry has no type. */
static bool object_of_member(Dwarf_Die *member, struct location whole, struct object *part)
{
    *part = (struct object){.location = member_locate(member, whole)};
    return die_type(member, &part->type) && dwarf_peel_type(&part->type, &part->type) == 0;
}

/* Reads the first pointer of that name among the members and base classes, and theirs. */
static bool find_pointer(struct printer *printer, struct object *whole, const char *name, int depth,
                         struct object *target)
{
    Dwarf_Die member;
    struct object part;
    FOR_EACH_CHILD (&member, &whole->type) {
        if ((!is_data_member(&member) && dwarf_tag(&member) != DW_TAG_inheritance) ||
            !object_of_member(&member, whole->location, &part))
            continue;
        *target = (struct object){.location.kind = LOCATION_MEMORY};
        if (text_equal(text_of(dwarf_diename(&member)), text_of(name)))
            return dwarf_tag(&part.type) == DW_TAG_pointer_type &&
                   die_type(&part.type, &target->type) &&
                   location_read(printer->scope, part.location, &target->location.number,
                                 sizeof target->location.number);
        if (depth < BASES_MAX && find_pointer(printer, &part, name, depth + 1, target))
            return true;
    }
    return false;
}

/* The GNU library's string and vector, by what they hold and not by how. */
static bool put_container(struct printer *printer, struct object *object)
{
    const char *name = dwarf_diename(&object->type);
    struct object start, end;
    if (name && strstr(name, "basic_string<char,") == name)
        return find_pointer(printer, object, "_M_p", 0, &start) &&
               put_characters(printer, start.location, UINT64_MAX);
    if (!name || strstr(name, "vector<") != name ||
        !find_pointer(printer, object, "_M_start", 0, &start) ||
        !find_pointer(printer, object, "_M_finish", 0, &end) ||
        dwarf_aggregate_size(&start.type, &start.size) != 0 || !start.size ||
        end.location.number < start.location.number)
        return false;
    struct dimension only = {(int64_t)((end.location.number - start.location.number) / start.size),
                             (int64_t)start.size};
    put_elements(printer, &start.type,
                 &(struct array_shape){start.location, .dimension_count = 1, .dimensions = {only}});
    return true;
}

static struct location bit_field(struct printer *printer, Dwarf_Die *member, Dwarf_Die *type,
                                 struct location whole)
{
    uint64_t bits = dwarf_bitsize(member), word = 0;
    uint64_t start = die_number(member, DW_AT_data_bit_offset, UINT64_MAX);
    if (start == UINT64_MAX || !bits || bits > 56 ||
        !location_read(printer->scope, location_displaced(whole, start / 8), &word,
                       (start % 8 + bits + 7) / 8))
        return (struct location){LOCATION_UNKNOWN, 0};
    word = word >> start % 8 & ((UINT64_C(1) << bits) - 1);
    bool is_signed = die_number(type, DW_AT_encoding, 0) == DW_ATE_signed;
    return (struct location){LOCATION_VALUE, is_signed ? (uint64_t)sign_extend(word, bits) : word};
}

/* The GNU C++ library's own addresses tell a user nothing, and keep equal values from folding. */
static bool is_library_address(Dwarf_Die *member, Dwarf_Die *type)
{
    const char *name = dwarf_diename(member);
    return name && strncmp(name, "_M_", 3) == 0 &&
           (dwarf_tag(type) == DW_TAG_pointer_type || dwarf_tag(type) == DW_TAG_union_type);
}

/* Those of base classes count as its own. Returns how many there are so far. */
static int put_members(struct printer *printer, struct object *object, int count, int depth)
{
    Dwarf_Die member;
    struct object part;
    FOR_EACH_CHILD (&member, &object->type) {
        if (count > ELEMENTS_MAX || !object_of_member(&member, object->location, &part))
            continue;
        if (dwarf_tag(&member) == DW_TAG_inheritance && depth < BASES_MAX)
            count = put_members(printer, &part, count, depth + 1);
        if (!is_data_member(&member))
            continue;
        put_string(printer->out, count++ ? ", " : "");
        if (count > ELEMENTS_MAX) {
            put_string(printer->out, "...");
            break;
        }
        if (dwarf_diename(&member))
            put_format(printer->out, "%s = ", dwarf_diename(&member));
        if (dwarf_hasattr(&member, DW_AT_bit_size))
            part.location = bit_field(printer, &member, &part.type, object->location);
        if (is_library_address(&member, &part.type))
            put_string(printer->out, "...");
        else
            put_object(printer, &part.type, part.location);
    }
    return count;
}

static bool put_structure(struct printer *printer, struct object *object)
{
    if (put_container(printer, object))
        return true;
    put_char(printer->out, '{');
    put_members(printer, object, 0, 0);
    put_char(printer->out, '}');
    return is_at_hand(printer, object->location) &&
           !dwarf_hasattr(&object->type, DW_AT_declaration);
}

static const struct {
    int tag;
    bool nests;
    value_writer *write;
} writers[] = {
    {DW_TAG_base_type, false, put_base},
    {DW_TAG_enumeration_type, false, put_enumeration},
    {DW_TAG_string_type, false, put_fortran_string},
    {DW_TAG_pointer_type, false, put_pointer},
    {DW_TAG_reference_type, true, put_pointer},
    {DW_TAG_rvalue_reference_type, true, put_pointer},
    {DW_TAG_array_type, true, put_array},
    {DW_TAG_structure_type, true, put_structure},
    {DW_TAG_class_type, true, put_structure},
    {DW_TAG_union_type, true, put_structure},
};

static void put_object(struct printer *printer, Dwarf_Die *type, struct location location)
{
    struct object object = {.location = location};
    int tag = type && dwarf_peel_type(type, &object.type) == 0 ? dwarf_tag(&object.type) : 0;
    struct expression_scope scope = *printer->scope;
    scope.object = location.kind == LOCATION_MEMORY ? location.number : 0;
    struct printer inner = {printer->out, &scope, printer->depth + 1};
    size_t start = printer->out->size;
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        if (writers[i].tag != tag)
            continue;
        if (writers[i].nests && printer->depth == NESTING_MAX) {
            put_string(printer->out, "{...}");
            return;
        }
        if (dwarf_aggregate_size(&object.type, &object.size) != 0)
            object.size = 0;
        if (writers[i].write(&inner, &object))
            return;
    }
    printer->out->size = start;
    put_string(printer->out, "<unavailable>");
}

void put_value(struct buffer *out, const struct expression_scope *scope, Dwarf_Die *type,
               struct location location)
{
    put_object(&(struct printer){out, scope, 0}, type, location);
}
