#include "reports/export/name_cache.h"

#include <stdlib.h>

#include "common/base/memory.h"

enum {
    REMEMBERED_NAMES = 8192
};

struct cached_name {
    size_t name_size;
    struct buffer both; /* the name, then how it is written */
};

static struct cached_name *enter(struct name_cache *cache, struct text name)
{
    if (!cache->slots)
        cache->slots = allocate(REMEMBERED_NAMES * sizeof *cache->slots);
    struct cached_name *slot = &cache->slots[text_hash(name) / (UINT32_MAX / REMEMBERED_NAMES + 1)];
    if (!text_equal((struct text){slot->both.data, slot->name_size}, name)) {
        slot->both.size = 0;
        slot->name_size = name.size;
        put_bytes(&slot->both, name.data, name.size);
        cache->put(&slot->both, name);
    }
    return slot;
}

/* Whether every format leaves its bytes as they are. That is quicker to see than to look up, when
 * the names of many ranks take turns. */
static bool is_plain(struct text name)
{
    uint8_t __attribute__((vector_size(16))) bytes, odd = {0};
    size_t at = 0;
    for (; name.size >= sizeof bytes && at < name.size; at += sizeof bytes) {
        memcpy(&bytes, name.data + (at + sizeof bytes <= name.size ? at : name.size - sizeof bytes),
               sizeof bytes);
        odd |= (bytes - '-' > 'z' - '-') | (bytes == '\\') | (bytes == ';');
    }
    for (; at < name.size; at++)
        if ((uint8_t)(name.data[at] - '-') > 'z' - '-' || name.data[at] == '\\' ||
            name.data[at] == ';')
            return false;
    uint64_t __attribute__((vector_size(16))) halves = (__typeof__(halves))odd;
    return !(halves[0] | halves[1]) && (*name.data == '/' || *name.data >= 'a');
}

void put_cached_name(struct buffer *buffer, struct name_cache *cache, struct text name)
{
    if (!name.size) {
        cache->put(buffer, name);
        return;
    }
    if (is_plain(name)) {
        put_bytes(buffer, "\"", cache->quotes_plain_names);
        put_bytes(buffer, name.data, name.size);
        put_bytes(buffer, "\"", cache->quotes_plain_names);
        return;
    }
    const struct buffer *both = &enter(cache, name)->both;
    put_bytes(buffer, both->data + name.size, both->size - name.size);
}

void name_cache_release(struct name_cache *cache)
{
    for (size_t i = 0; cache->slots && i < REMEMBERED_NAMES; i++)
        buffer_release(&cache->slots[i].both);
    free(cache->slots);
}
