#include "tracer/stacks/python_lines.h"

enum {
    INSTRUCTION_SIZE = 2,
    NO_LINE_STEP = -128, /* of 3.10 */
    /* From 3.11, an entry starts with a byte of this bit, four of its form and three of its size.
     */
    ENTRY_START = 0x80,
    FORM_SAME_LINE = 10, /* the next two forms are one and two lines on */
    FORM_NO_COLUMNS = 13,
    FORM_NO_LINE = 15,
    MORE_DIGITS = 0x40,
};

/* Pairs of steps in bytes and lines. In 3.9 a pair ends a range of instructions; in 3.10 it is one.
 */
static int64_t line_from_pairs(struct text table, int64_t line, int64_t offset, bool pair_is_range)
{
    for (size_t at = 0; at + 1 < table.size; at += 2) {
        int step = (int)(int8_t)table.data[at + 1];
        bool has_no_line = pair_is_range && step == NO_LINE_STEP;
        offset -= (uint8_t)table.data[at];
        if (offset < 0 && !pair_is_range)
            return line;
        line += has_no_line ? 0 : step;
        if (offset < 0)
            return has_no_line ? 0 : line;
    }
    return pair_is_range ? 0 : line;
}

/* Digits of six bits, lowest first; the lowest bit of all is the sign. */
static int64_t signed_number_at(struct text table, size_t at)
{
    uint64_t value = 0;
    for (int shift = 0; at < table.size && shift < 36; shift += 6) {
        value |= (uint64_t)(table.data[at] & (MORE_DIGITS - 1)) << shift;
        if (!(table.data[at++] & MORE_DIGITS))
            break;
    }
    return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

static int64_t line_from_entries(struct text table, int64_t line, int64_t offset)
{
    for (size_t at = 0; at < table.size; at++) {
        uint8_t head = table.data[at];
        if (!(head & ENTRY_START))
            continue;
        int form = head >> 3 & 15;
        if (form >= FORM_NO_COLUMNS && form != FORM_NO_LINE)
            line += signed_number_at(table, at + 1);
        else if (form >= FORM_SAME_LINE && form != FORM_NO_LINE)
            line += form - FORM_SAME_LINE;
        offset -= (int64_t)((head & 7) + 1) * INSTRUCTION_SIZE;
        if (offset < 0)
            return form == FORM_NO_LINE ? 0 : line;
    }
    return 0;
}

int python_line_at(int minor_version, struct text table, int first_line, int64_t offset)
{
    if (offset < 0) /* it has not begun */
        return first_line;
    int64_t line = minor_version >= 11
                       ? line_from_entries(table, first_line, offset)
                       : line_from_pairs(table, first_line, offset, minor_version == 10);
    return line > 0 && line <= INT32_MAX ? (int)line : 0;
}
