#include "reports/stacks/value_text.h"

#include <dwarf.h>
#include <stdlib.h>

#include "common/memory.h"
#include "reports/stacks/type_name.h"
#include "reports/text/quote.h"

enum {
    ELEMENTS_MAX = 8,
    CHARACTERS_MAX = 64,
    NESTING_MAX = 3,
};

struct printer {
    struct buffer *out;
    const struct expression_scope *scope;
    int depth;
};

struct object {
    Dwarf_Die type; /* without typedefs and qualifiers */
    uint64_t size;
    struct location location;
};

/* Each returns false, having written nothing, if the value's bytes are not at hand. */
typedef bool value_writer(struct printer *printer, struct object *object);

static void put_object(struct printer *printer, Dwarf_Die *type, struct location location);

static struct location displaced(struct location location, uint64_t bytes)
{
    if (location.kind == LOCATION_MEMORY)
        location.number += bytes;
    else if (bytes < sizeof location.number)
        location.number >>= 8 * bytes;
    else
        location.kind = LOCATION_UNKNOWN;
    return location;
}

static bool read_word(struct printer *printer, const struct object *object, uint64_t *word)
{
    *word = 0;
    return object->size && object->size <= sizeof *word &&
           location_read(printer->scope, object->location, word, object->size);
}

static int64_t sign_extend(uint64_t word, uint64_t bits)
{
    return (int64_t)(word << (64 - bits)) >> (64 - bits);
}

static bool put_real(struct printer *printer, struct location location, uint64_t size)
{
    union {
        float single;
        double twice;
        long double extended;
    } real;
    if ((size != sizeof(float) && size != sizeof(double) && size != sizeof(long double)) ||
        !location_read(printer->scope, location, &real, size))
        return false;
    if (size == sizeof(float))
        put_format(printer->out, "%.7g", real.single);
    else if (size == sizeof(double))
        put_format(printer->out, "%.15g", real.twice);
    else
        put_format(printer->out, "%.18Lg", real.extended);
    return true;
}

static bool put_base(struct printer *printer, struct object *object)
{
    uint64_t encoding = die_number(&object->type, DW_AT_encoding, 0), word;
    const char *name = die_string(&object->type, DW_AT_name);
    bool is_real = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    uint64_t part = encoding == DW_ATE_complex_float ? object->size / 2 : object->size;
    if (is_real && part > sizeof(double) && !(name && strstr(name, "long double")))
        return false; /* quadruple precision has the same size, and another layout */
    if (is_real && !put_real(printer, object->location, part))
        return false;
    if (encoding == DW_ATE_complex_float) {
        put_string(printer->out, " + ");
        put_string(printer->out,
                   put_real(printer, displaced(object->location, part), part) ? "i" : "?i");
    }
    if (is_real)
        return true;
    if (!read_word(printer, object, &word))
        return false;
    if (encoding == DW_ATE_boolean)
        put_string(printer->out, word ? "true" : "false");
    else if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
        put_signed(printer->out, sign_extend(word, 8 * object->size));
    else
        put_unsigned(printer->out, word);
    return true;
}

static bool put_enumeration(struct printer *printer, struct object *object)
{
    uint64_t word;
    if (!read_word(printer, object, &word))
        return false;
    int64_t value = sign_extend(word, 8 * object->size);
    Dwarf_Die constant;
    FOR_EACH_CHILD (&constant, &object->type) {
        const char *name = die_string(&constant, DW_AT_name);
        if (name && sign_extend(die_number(&constant, DW_AT_const_value, ~word),
                                8 * object->size) == value) {
            put_string(printer->out, name);
            return true;
        }
    }
    put_signed(printer->out, value);
    return true;
}

static bool put_characters(struct printer *printer, struct location location, uint64_t limit)
{
    char text[CHARACTERS_MAX];
    size_t size = 0;
    bool has_ended = false;
    while (!has_ended && size < limit && size < sizeof text &&
           location_read(printer->scope, displaced(location, size), text + size, 1))
        size += !(has_ended = !text[size]);
    if (!size && !has_ended)
        return false;
    put_quoted(printer->out, (struct text){text, size});
    put_string(printer->out, has_ended || size == limit ? "" : "...");
    return true;
}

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
    return put_characters(printer, object->location, object->size);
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
    /* A string's address is left out, so that equal strings fold. */
    else if (!holds_characters(&object->type) || !put_characters(printer, target, UINT64_MAX))
        put_hex(printer->out, target.number);
    return true;
}

/* All dimensions as one, in the order of memory. */
static bool put_array(struct printer *printer, struct object *object)
{
    Dwarf_Die element;
    Dwarf_Word stride;
    if (dwarf_hasattr(&object->type, DW_AT_data_location) || !die_type(&object->type, &element) ||
        dwarf_aggregate_size(&element, &stride) != 0 || !stride || !object->size)
        return false;
    if (holds_characters(&object->type))
        return put_characters(printer, object->location, object->size);
    if (!location_read(printer->scope, object->location, &(char){0}, 1))
        return false;
    for (uint64_t i = 0; i < object->size / stride && i < ELEMENTS_MAX; i++) {
        put_string(printer->out, i ? ", " : "{");
        put_object(printer, &element, displaced(object->location, i * stride));
    }
    put_string(printer->out, object->size / stride > ELEMENTS_MAX ? ", ...}" : "}");
    return true;
}

static struct location bit_field(struct printer *printer, Dwarf_Die *member, Dwarf_Die *type,
                                 struct location whole)
{
    uint64_t bits = dwarf_bitsize(member), word = 0;
    uint64_t start = die_number(member, DW_AT_data_bit_offset, UINT64_MAX);
    Dwarf_Die base;
    if (start == UINT64_MAX || !bits || bits > 56 || !type || dwarf_peel_type(type, &base) != 0 ||
        !location_read(printer->scope, displaced(whole, start / 8), &word,
                       (start % 8 + bits + 7) / 8))
        return (struct location){LOCATION_UNKNOWN, 0};
    word = word >> start % 8 & ((UINT64_C(1) << bits) - 1);
    bool is_signed = die_number(&base, DW_AT_encoding, 0) == DW_ATE_signed;
    return (struct location){LOCATION_VALUE, is_signed ? (uint64_t)sign_extend(word, bits) : word};
}

static bool put_structure(struct printer *printer, struct object *object)
{
    if (!location_read(printer->scope, object->location, &(char){0}, 1))
        return false;
    int count = 0;
    Dwarf_Die member, room;
    put_char(printer->out, '{');
    FOR_EACH_CHILD (&member, &object->type) {
        if (dwarf_tag(&member) != DW_TAG_member || dwarf_hasattr(&member, DW_AT_declaration))
            continue;
        put_string(printer->out, count++ ? ", " : "");
        if (count > ELEMENTS_MAX) {
            put_string(printer->out, "...");
            break;
        }
        if (dwarf_diename(&member))
            put_format(printer->out, "%s = ", dwarf_diename(&member));
        Dwarf_Die *type = die_type(&member, &room);
        uint64_t offset = die_number(&member, DW_AT_data_member_location, 0);
        put_object(printer, type,
                   dwarf_hasattr(&member, DW_AT_bit_size)
                       ? bit_field(printer, &member, type, object->location)
                       : displaced(object->location, offset));
    }
    put_char(printer->out, '}');
    return true;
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
    struct printer inner = {printer->out, printer->scope, printer->depth + 1};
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
    put_string(printer->out, "<unavailable>");
}

void put_value(struct buffer *out, const struct expression_scope *scope, Dwarf_Die *type,
               struct location location)
{
    put_object(&(struct printer){out, scope, 0}, type, location);
}
