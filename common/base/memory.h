/* Allocation that never returns NULL: out of memory ends the process with a message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For a process that must not die of it: the first failure is met from a few MiB that are set aside
 * here. It should then ask for as little as it can. */
void memory_keep_reserve(void);
bool memory_has_run_short(void);

/* For a command that only reads: it then ends with status 1, and without a core. */
void memory_refuse_politely(void);

/* For what a library has allocated. */
void *must_have(void *block) __attribute__((returns_nonnull));
/* Zero-filled. */
void *allocate(size_t size) __attribute__((malloc, returns_nonnull));
void *reallocate(void *block, size_t size) __attribute__((returns_nonnull));
/* A copy of `size` bytes with a NUL after them. */
void *copy_bytes(const void *bytes, size_t size) __attribute__((malloc, returns_nonnull));
char *copy_string(const char *string) __attribute__((malloc, returns_nonnull));
char *format_string(const char *format, ...)
    __attribute__((malloc, returns_nonnull, format(printf, 1, 2)));

/* Returns `items` with room for one more after `count`, which must only ever grow by one. */
void *array_make_room(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Adds an item to a heap array that starts as NULL and 0. */
#define ARRAY_APPEND(items, count, ...)                                                            \
    do {                                                                                           \
        (items) = array_make_room(items, count, sizeof(__typeof__(*(items))));                     \
        (items)[(count)] = (__VA_ARGS__);                                                          \
        (count)++;                                                                                 \
    } while (0)
