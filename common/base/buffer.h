/* Text that grows, for lines written by the million: nothing here parses a format string. */
#pragma once

#include <stdint.h>

#include "common/base/text.h"

struct buffer { /* all zeros is empty */
    char *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_release(struct buffer *buffer);
/* Gives the text, with a NUL after it, to the caller to free, and leaves the buffer empty. */
char *buffer_take_string(struct buffer *buffer);

/* Where up to `more` bytes may be written; the caller then adds to `size`. */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->size <= more)
        buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

static inline void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_room(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void put_string(struct buffer *buffer, const char *string)
{
    put_bytes(buffer, string, strlen(string));
}

static inline void put_char(struct buffer *buffer, char character)
{
    put_bytes(buffer, &character, 1);
}

void put_unsigned(struct buffer *buffer, uint64_t value);
void put_signed(struct buffer *buffer, int64_t value);
/* As "%#x" and "%#03o" print them. */
void put_hex(struct buffer *buffer, uint64_t value);
void put_octal(struct buffer *buffer, uint64_t value);
/* Nanoseconds as seconds with six decimals, rounded down. */
void put_seconds(struct buffer *buffer, uint64_t ns);
/* Adds spaces until the buffer holds `size` bytes. */
void put_padding(struct buffer *buffer, size_t size);
/* For text that is written once a process or a run. */
void put_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
