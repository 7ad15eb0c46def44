#include "reports/run/name_table.h"

#include <stdlib.h>
#include <zlib.h>

#include "common/memory.h"

/* Leaves in *key the name's own key, or the free one that it would get. */
static struct name_entry *search(const struct name_table *table, struct text name, uint64_t *key)
{
    name.data = name.data ? name.data : "";
    *key = crc32(0, (const Bytef *)name.data, name.size);
    for (;; *key += UINT64_C(1) << 32) {
        struct name_entry *entry = int_map_get(&table->by_hash, *key);
        if (!entry || text_equal(entry->name, name))
            return entry;
    }
}

struct name_entry *name_table_find(const struct name_table *table, struct text name)
{
    return search(table, name, &(uint64_t){0});
}

struct name_entry *name_table_enter(struct name_table *table, struct text name)
{
    uint64_t key;
    struct name_entry *entry = search(table, name, &key);
    if (entry)
        return entry;
    entry = allocate(sizeof *entry);
    entry->name = (struct text){copy_bytes(name.data, name.size), name.size};
    int_map_put(&table->by_hash, key, entry);
    ARRAY_APPEND(table->entries, table->count, entry);
    return entry;
}

void name_table_clear(struct name_table *table, void (*release)(void *value))
{
    for (size_t i = 0; i < table->count; i++) {
        if (release)
            release(table->entries[i]->value);
        free((char *)table->entries[i]->name.data);
        free(table->entries[i]);
    }
    free(table->entries);
    int_map_clear(&table->by_hash, NULL);
    *table = (struct name_table){0};
}
