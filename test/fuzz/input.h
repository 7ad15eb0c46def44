/* A fuzzer's bytes, read as a script of values. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    WIDE_VALUE = 0x80
};

struct input {
    const uint8_t *at, *end;
};

static inline uint8_t next_byte(struct input *input)
{
    return input->at < input->end ? *input->at++ : 0;
}

/* Mostly small, so that descriptors, sizes and times meet; any value on request. */
static inline uint64_t next_value(struct input *input)
{
    uint64_t value = next_byte(input);
    if (value != WIDE_VALUE)
        return (uint64_t)(int8_t)value;
    for (size_t i = 0; i < sizeof value; i++)
        value = value << 8 | next_byte(input);
    return value;
}
