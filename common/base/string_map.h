/* A hash table from names of any bytes to pointers. It owns copies of the names, not the values. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/text.h"

struct string_entry {
    struct text name; /* with a NUL after it */
    void *value;
    size_t index; /* in `entries` */
};

struct string_map { /* all zeros is an empty map */
    struct int_map by_hash;
    struct string_entry **entries; /* in the order they were added */
    size_t count;
};

/* NULL if the name is not there. */
struct string_entry *string_map_find(const struct string_map *map, struct text name);
/* Adds the name with a NULL value if it is new. Entries never move. */
struct string_entry *string_map_enter(struct string_map *map, struct text name);
/* Empties the map, passing each value to `release` unless that is NULL. */
void string_map_clear(struct string_map *map, void (*release)(void *value));
