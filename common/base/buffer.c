#include "common/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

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

/* Written from the last digit back, two at a time: numbers are most of a line's cost. */
static void write_decimal(char *out, uint64_t value, size_t count)
{
#define TENS(t) #t "0" #t "1" #t "2" #t "3" #t "4" #t "5" #t "6" #t "7" #t "8" #t "9"
    static const char pairs[] =
        TENS(0) TENS(1) TENS(2) TENS(3) TENS(4) TENS(5) TENS(6) TENS(7) TENS(8) TENS(9);
#undef TENS
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(out + count - 2, pairs + 2 * (value % 100), 2);
    if (count)
        *out = (char)('0' + value);
}

void put_unsigned(struct buffer *buffer, uint64_t value)
{
    static const uint64_t powers[] = {0,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
                                      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    size_t count = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* 1233 / 4096 is log10(2) */
    count += value >= powers[count];
    write_decimal(buffer_room(buffer, count), value, count);
    buffer->size += count;
}

void put_signed(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        put_char(buffer, '-');
    put_unsigned(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* In a base of `bits` bits a digit, with at least `least` digits. */
static void put_bit_groups(struct buffer *buffer, uint64_t value, int bits, int least)
{
    int count = least;
    while (count * bits < 64 && value >> count * bits)
        count++;
    while (count--)
        put_char(buffer, "0123456789abcdef"[value >> count * bits & ((1U << bits) - 1)]);
}

void put_hex(struct buffer *buffer, uint64_t value)
{
    if (value)
        put_string(buffer, "0x");
    put_bit_groups(buffer, value, 4, 1);
}

void put_octal(struct buffer *buffer, uint64_t value)
{
    put_char(buffer, '0');
    put_bit_groups(buffer, value, 3, 2);
}

void put_seconds(struct buffer *buffer, uint64_t ns)
{
    put_unsigned(buffer, ns / SECOND_NS);
    put_char(buffer, '.');
    write_decimal(buffer_room(buffer, 6), ns % SECOND_NS / 1000, 6);
    buffer->size += 6;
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
