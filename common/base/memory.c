#include "common/base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"

enum {
    /* Small enough for malloc to keep them once they are freed. */
    RESERVE_BLOCK_SIZE = 120 * 1024,
    RESERVE_BLOCKS = 32,
};

static void *reserve[RESERVE_BLOCKS];
static atomic_bool has_reserve, has_run_short, refuses_politely;

void memory_keep_reserve(void)
{
    mallopt(M_TRIM_THRESHOLD, 2 * RESERVE_BLOCKS * RESERVE_BLOCK_SIZE);
    mallopt(M_ARENA_MAX, 1);
    for (size_t i = 0; i < RESERVE_BLOCKS; i++)
        reserve[i] = malloc(RESERVE_BLOCK_SIZE);
    has_reserve = true;
}

bool memory_has_run_short(void)
{
    return has_run_short;
}

/* Returns only if the allocation is worth trying again. */
static void use_reserve(void)
{
    if (!atomic_exchange(&has_reserve, false))
        must_have(NULL);
    for (size_t i = 0; i < RESERVE_BLOCKS; i++)
        free(reserve[i]);
    has_run_short = true;
}

void memory_refuse_politely(void)
{
    refuses_politely = true;
}

void *must_have(void *block)
{
    if (!block && refuses_politely) {
        tell_user("this run needs more memory than this process may have (see ulimit -v); raise "
                  "that limit, or read the run on another host");
        _exit(EXIT_FAILURE);
    }
    if (!block) {
        tell_user("out of memory");
        abort();
    }
    return block;
}

void *allocate(size_t size)
{
    void *block;
    while (!(block = calloc(1, size ? size : 1)))
        use_reserve();
    return block;
}

void *reallocate(void *block, size_t size)
{
    void *moved;
    while (!(moved = realloc(block, size ? size : 1)))
        use_reserve();
    return moved;
}

void *copy_bytes(const void *bytes, size_t size)
{
    char *copy = reallocate(NULL, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *copy_string(const char *string)
{
    return copy_bytes(string, strlen(string));
}

char *format_string(const char *format, ...)
{
    for (char *string;; use_reserve()) {
        va_list arguments;
        va_start(arguments, format);
        int length = vasprintf(&string, format, arguments);
        va_end(arguments);
        if (length >= 0)
            return string;
    }
}

void *array_make_room(void *items, size_t count, size_t item_size)
{
    /* The capacity is implied: the next power of two. */
    if (count & (count - 1))
        return items;
    return reallocate(items, (count ? 2 * count : 1) * item_size);
}
