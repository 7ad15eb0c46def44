#include "common/base/string_map.h"

#include <stdlib.h>

#include "common/base/memory.h"

/* Leaves in *key the name's own key, or the free one that it would get. */
static struct string_entry *search(const struct string_map *map, struct text name, uint64_t *key)
{
    name.data = name.data ? name.data : "";
    *key = text_hash(name);
    for (;; *key += UINT64_C(1) << 32) {
        struct string_entry *entry = int_map_get(&map->by_hash, *key);
        if (!entry || text_equal(entry->name, name))
            return entry;
    }
}

struct string_entry *string_map_find(const struct string_map *map, struct text name)
{
    return search(map, name, &(uint64_t){0});
}

struct string_entry *string_map_enter(struct string_map *map, struct text name)
{
    uint64_t key;
    struct string_entry *entry = search(map, name, &key);
    if (entry)
        return entry;
    entry = allocate(sizeof *entry);
    *entry = (struct string_entry){{copy_bytes(name.data, name.size), name.size}, NULL, map->count};
    int_map_put(&map->by_hash, key, entry);
    ARRAY_APPEND(map->entries, map->count, entry);
    return entry;
}

void string_map_clear(struct string_map *map, void (*release)(void *value))
{
    for (size_t i = 0; i < map->count; i++) {
        if (release)
            release(map->entries[i]->value);
        free((char *)map->entries[i]->name.data);
        free(map->entries[i]);
    }
    free(map->entries);
    int_map_clear(&map->by_hash, NULL);
    *map = (struct string_map){0};
}
