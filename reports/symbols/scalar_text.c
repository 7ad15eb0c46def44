#include "reports/symbols/scalar_text.h"

#include <dwarf.h>
#include <math.h>

#include "common/base/quote.h"
#include "reports/symbols/debug_info.h"
#include "reports/symbols/placement.h"

enum {
    CHARACTERS_MAX = 64
};

static bool read_word(struct printer *printer, const struct object *object, uint64_t *word)
{
    *word = 0;
    return object->size && object->size <= sizeof *word &&
           location_read(printer->scope, object->location, word, object->size);
}

/* It has x87's layout or IEEE's, by the CPU of the program, which need not be ours. */
static long double long_double_of(const uint64_t words[2], const Dwarf_Die *type)
{
    enum {
        EXPONENT_MASK = 0x7fff,
        BIAS = 16383 + 63,
    };
    const Elf64_Ehdr *header = elf64_getehdr(dwarf_getelf(dwarf_cu_getdwarf(type->cu)));
    bool is_x87 = header && header->e_machine == EM_X86_64;
    uint16_t top = is_x87 ? words[1] : words[1] >> 48;
    int exponent = top & EXPONENT_MASK;
    uint64_t digits =
        is_x87 ? words[0] : (uint64_t)(exponent > 0) << 63 | words[1] << 16 >> 1 | words[0] >> 49;
    long double size = ldexpl(digits, (exponent ? exponent : 1) - BIAS);
    if (exponent == EXPONENT_MASK)
        size = digits << 1 ? NAN : INFINITY;
    return top > EXPONENT_MASK ? -size : size;
}

static bool put_real(struct printer *printer, const Dwarf_Die *type, struct location location,
                     uint64_t size)
{
    union {
        float single;
        double twice;
        uint64_t extended[2];
    } real;
    if ((size != sizeof(float) && size != sizeof(double) && size != sizeof real.extended) ||
        !location_read(printer->scope, location, &real, size))
        return false;
    if (size == sizeof(float))
        put_format(printer->out, "%.7g", real.single);
    else if (size == sizeof(double))
        put_format(printer->out, "%.15g", real.twice);
    else
        put_format(printer->out, "%.18Lg", long_double_of(real.extended, type));
    return true;
}

static bool put_complex(struct printer *printer, const Dwarf_Die *type, struct location location,
                        uint64_t part)
{
    put_char(printer->out, '(');
    bool is_known = put_real(printer, type, location, part);
    put_string(printer->out, ", ");
    is_known &= put_real(printer, type, location_displaced(location, part), part);
    put_char(printer->out, ')');
    return is_known;
}

bool put_base(struct printer *printer, struct object *object)
{
    uint64_t encoding = die_number(&object->type, DW_AT_encoding, 0), word;
    const char *name = die_string(&object->type, DW_AT_name);
    bool is_real = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    uint64_t part = encoding == DW_ATE_complex_float ? object->size / 2 : object->size;
    if (is_real && part > sizeof(double) && !(name && strstr(name, "long double")))
        return false; /* quadruple precision has the same size, and another layout */
    if (encoding == DW_ATE_complex_float)
        return put_complex(printer, &object->type, object->location, part);
    if (is_real)
        return put_real(printer, &object->type, object->location, part);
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

bool put_enumeration(struct printer *printer, struct object *object)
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

bool put_characters(struct printer *printer, struct location location, uint64_t limit)
{
    char text[CHARACTERS_MAX];
    size_t size = 0;
    bool has_ended = false;
    while (!has_ended && size < limit && size < sizeof text &&
           location_read(printer->scope, location_displaced(location, size), text + size, 1))
        size += !(has_ended = !text[size]);
    if (!size && !has_ended && limit)
        return false;
    put_quoted(printer->out, (struct text){text, size});
    put_string(printer->out, has_ended || size == limit ? "" : "...");
    return true;
}
