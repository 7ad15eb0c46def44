/* A hash table from 64-bit keys to non-NULL pointers, which it does not own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct int_map { /* all zeros is an empty map */
    struct int_map_slot *slots;
    size_t capacity;
    size_t count;
};

void *int_map_get(const struct int_map *map, uint64_t key);
void int_map_put(struct int_map *map, uint64_t key, void *value);
/* The key's value; if it has none, a new one of `size` zeros, which is the caller's to free. */
void *int_map_enter(struct int_map *map, uint64_t key, size_t size);
/* Returns the value that was removed, or NULL. */
void *int_map_remove(struct int_map *map, uint64_t key);
/* Visits every value, then returns NULL. Start with *cursor 0; do not change the map meanwhile. */
void *int_map_next(const struct int_map *map, size_t *cursor);
/* The same, and gives each key. */
void *int_map_next_key(const struct int_map *map, size_t *cursor, uint64_t *key);
#define INT_MAP_FOR_EACH(type, name, map)                                                          \
    for (size_t name##_cursor = 0, name##_once = 1; name##_once--;)                                \
        for (__typeof__(type) *(name); ((name) = int_map_next(map, &name##_cursor));)
/* Empties the map, passing each value to `release` unless that is NULL. */
void int_map_clear(struct int_map *map, void (*release)(void *value));
