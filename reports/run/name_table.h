/* A hash table from names of any bytes to pointers. It owns copies of the names, not the values. */
#pragma once

#include "common/int_map.h"
#include "common/text.h"

struct name_entry {
    struct text name; /* with a NUL after it */
    void *value;
};

struct name_table { /* all zeros is an empty table */
    struct int_map by_hash;
    struct name_entry **entries; /* in the order they were added */
    size_t count;
};

/* NULL if the name is not there. */
struct name_entry *name_table_find(const struct name_table *table, struct text name);
/* Adds the name with a NULL value if it is new. Entries never move. */
struct name_entry *name_table_enter(struct name_table *table, struct text name);
/* Empties the table, passing each value to `release` unless that is NULL. */
void name_table_clear(struct name_table *table, void (*release)(void *value));
