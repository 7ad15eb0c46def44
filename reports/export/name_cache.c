#include "reports/export/name_cache.h"

#include <stdlib.h>
#include <zlib.h>

#include "common/base/memory.h"

enum {
    REMEMBERED_NAMES = 8192
};

struct cached_name {
    size_t name_size;
    struct buffer both; /* the name, then how it is written */
};

static bool holds(const struct cached_name *slot, struct text name)
{
    return slot && text_equal((struct text){slot->both.data, slot->name_size}, name);
}

static struct cached_name *enter(struct name_cache *cache, struct text name)
{
    if (!cache->slots)
        cache->slots = allocate(REMEMBERED_NAMES * sizeof *cache->slots);
    uLong hash = crc32(0, (const Bytef *)name.data, name.size);
    struct cached_name *slot = &cache->slots[hash % REMEMBERED_NAMES];
    if (!holds(slot, name)) {
        slot->both.size = 0;
        slot->name_size = name.size;
        put_bytes(&slot->both, name.data, name.size);
        cache->put(&slot->both, name);
    }
    return slot;
}

void put_cached_name(struct buffer *buffer, struct name_cache *cache, struct text name)
{
    if (!name.size) {
        cache->put(buffer, name);
        return;
    }
    if (!holds(cache->latest, name))
        cache->latest = enter(cache, name);
    put_bytes(buffer, cache->latest->both.data + name.size, cache->latest->both.size - name.size);
}

void name_cache_release(struct name_cache *cache)
{
    for (size_t i = 0; cache->slots && i < REMEMBERED_NAMES; i++)
        buffer_release(&cache->slots[i].both);
    free(cache->slots);
}
