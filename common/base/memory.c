#include "common/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/error.h"

void *must_have(void *block)
{
    if (!block) {
        tell_user("out of memory");
        abort();
    }
    return block;
}

void *allocate(size_t size)
{
    return must_have(calloc(1, size ? size : 1));
}

void *reallocate(void *block, size_t size)
{
    return must_have(realloc(block, size ? size : 1));
}

void *copy_bytes(const void *bytes, size_t size)
{
    char *copy = must_have(malloc(size + 1));
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *copy_string(const char *string)
{
    return must_have(strdup(string));
}

char *format_string(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return must_have(length < 0 ? NULL : string);
}

void *array_make_room(void *items, size_t count, size_t item_size)
{
    /* The capacity is implied: the next power of two. */
    if (count & (count - 1))
        return items;
    return reallocate(items, (count ? 2 * count : 1) * item_size);
}
