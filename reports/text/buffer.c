#include "reports/text/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"

enum {
    DIGITS_MAX = 24 /* of 64 bits, in octal with a leading zero */
};

void buffer_grow(struct buffer *buffer, size_t more)
{
    buffer->capacity = 2 * (buffer->size + more) + 64;
    buffer->data = reallocate(buffer->data, buffer->capacity);
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

char *buffer_take_string(struct buffer *buffer)
{
    put_char(buffer, '\0');
    char *string = buffer->data;
    *buffer = (struct buffer){0};
    return string;
}

/* Inlined, so that each base divides by a constant. */
static inline void put_digits(struct buffer *buffer, uint64_t value, unsigned base, size_t least)
{
    char digits[2 * DIGITS_MAX] = {0};
    size_t count = 0;
    do {
        digits[DIGITS_MAX - ++count] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value || count < least);
    /* A copy of fixed size is a few moves, where one of `count` bytes is a call. */
    memcpy(buffer_room(buffer, DIGITS_MAX), digits + DIGITS_MAX - count, DIGITS_MAX);
    buffer->size += count;
}

void put_unsigned(struct buffer *buffer, uint64_t value)
{
    put_digits(buffer, value, 10, 1);
}

void put_signed(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        put_char(buffer, '-');
    put_unsigned(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void put_hex(struct buffer *buffer, uint64_t value)
{
    if (value)
        put_string(buffer, "0x");
    put_digits(buffer, value, 16, 1);
}

void put_octal(struct buffer *buffer, uint64_t value)
{
    put_char(buffer, '0');
    put_digits(buffer, value, 8, 2);
}

void put_seconds(struct buffer *buffer, uint64_t ns)
{
    put_unsigned(buffer, ns / SECOND_NS);
    put_char(buffer, '.');
    put_digits(buffer, ns % SECOND_NS / 1000, 10, 6);
}

void put_padding(struct buffer *buffer, size_t size)
{
    while (buffer->size < size)
        put_char(buffer, ' ');
}

void put_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = vsnprintf(NULL, 0, format, arguments);
    vsnprintf(buffer_room(buffer, size + 1), size + 1, format, again);
    buffer->size += size;
    va_end(again);
    va_end(arguments);
}
