#include "common/base/int_map.h"

#include <stdlib.h>

#include "common/base/memory.h"

struct int_map_slot {
    uint64_t key;
    void *value;
};

static size_t home_of(const struct int_map *map, uint64_t key)
{
    return (key * 0x9e3779b97f4a7c15U >> 32) & (map->capacity - 1);
}

static struct int_map_slot *find_slot(const struct int_map *map, uint64_t key)
{
    size_t index = home_of(map, key);
    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

static void grow(struct int_map *map)
{
    struct int_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->slots = allocate(map->capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void *int_map_get(const struct int_map *map, uint64_t key)
{
    return map->count ? find_slot(map, key)->value : NULL;
}

void int_map_put(struct int_map *map, uint64_t key, void *value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct int_map_slot *slot = find_slot(map, key);
    map->count += !slot->value;
    *slot = (struct int_map_slot){key, value};
}

void *int_map_enter(struct int_map *map, uint64_t key, size_t size)
{
    void *value = int_map_get(map, key);
    if (!value)
        int_map_put(map, key, value = allocate(size));
    return value;
}

void *int_map_remove(struct int_map *map, uint64_t key)
{
    void *value = int_map_get(map, key);
    if (!value)
        return NULL;
    size_t mask = map->capacity - 1;
    size_t hole = find_slot(map, key) - map->slots;
    /* Pull back each later entry whose search would otherwise stop at the hole. */
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void *int_map_next(const struct int_map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void *int_map_next_key(const struct int_map *map, size_t *cursor, uint64_t *key)
{
    void *value = int_map_next(map, cursor);
    if (value)
        *key = map->slots[*cursor - 1].key;
    return value;
}

void int_map_clear(struct int_map *map, void (*release)(void *value))
{
    for (size_t i = 0; release && i < map->capacity; i++)
        if (map->slots[i].value)
            release(map->slots[i].value);
    free(map->slots);
    *map = (struct int_map){0};
}
