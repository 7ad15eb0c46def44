/* msgpack-c's public reader allocates for every array, as much as the input asks for. Records come
 * by the million and from anybody, so this reads the three types that they use. */
#include "common/format/value_list.h"

enum { /* msgpack's tags. Each pair is followed by the same for twice as many bytes. */
    FIXED_ARRAY = 0x90,
    NIL = 0xc0,
    BYTES_8 = 0xc4,
    BYTES_32 = 0xc6,
    UNSIGNED_8 = 0xcc,
    SIGNED_8 = 0xd0,
    SIGNED_64 = 0xd3,
    ARRAY_16 = 0xdc,
    FIXED_NEGATIVE = 0xe0,
};

struct input {
    const uint8_t *next, *end;
};

static inline bool read_big_endian(struct input *input, int width, bool is_signed, uint64_t *number)
{
    if (input->end - input->next < width)
        return false;
    uint64_t read = is_signed ? (uint64_t)(int8_t)*input->next++ : *input->next++;
    while (--width)
        read = read << 8 | *input->next++;
    *number = read;
    return true;
}

static inline bool read_value(struct input *input, struct value *value)
{
    if (input->next == input->end)
        return false;
    uint8_t tag = *input->next++;
    *value = (struct value){.is_number = true, .number = (uint64_t)(int8_t)tag};
    if (tag <= INT8_MAX || tag >= FIXED_NEGATIVE)
        return true;
    if (tag >= UNSIGNED_8 && tag <= SIGNED_64)
        return read_big_endian(input, 1 << tag % 4, tag >= SIGNED_8, &value->number);
    *value = (struct value){0};
    uint64_t size;
    if (tag < BYTES_8 || tag > BYTES_32 || !read_big_endian(input, 1 << tag % 4, false, &size) ||
        size > (uint64_t)(input->end - input->next))
        return tag == NIL;
    value->text = (struct text){(const char *)input->next, size};
    input->next += size;
    return true;
}

bool value_list_parse(struct value_list *list, const char *bytes, size_t size, size_t *offset)
{
    struct input input = {(const uint8_t *)bytes + *offset + 1, (const uint8_t *)bytes + size};
    uint8_t tag = bytes[*offset];
    uint64_t count = tag % 16;
    if (tag - count != FIXED_ARRAY &&
        (tag != ARRAY_16 || !read_big_endian(&input, 2, false, &count) || count > VALUE_LIST_MAX))
        return false;
    list->count = (int)count;
    for (uint64_t i = 0; i < count; i++)
        if (!read_value(&input, &list->values[i]))
            return false;
    *offset = (const char *)input.next - bytes;
    return true;
}
