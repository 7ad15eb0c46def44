#include "launcher/attach/found_ranks.h"

#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"

void found_ranks_add(struct found_ranks *found, const void *helper, char *line)
{
    uint64_t own = strtoull(line, &line, 10), number = strtoull(line, &line, 10);
    uint64_t count = strtoull(line, &line, 10), world = strtoull(line, &line, 10);
    uint64_t claim = hash_number(world, number);
    if (own > INT32_MAX || number > INT32_MAX || count > INT32_MAX ||
        int_map_get(&found->claims, claim))
        return;
    int_map_put(&found->claims, claim, found);
    ARRAY_APPEND(found->items, found->count,
                 (struct found_rank){helper, own, number, count > number ? count : 0, world,
                                     strtoull(line, NULL, 10), 0});
    found->first_world_found += !world;
    if (!world && count > number && count > found->first_world_size)
        found->first_world_size = count;
}

bool found_ranks_fill_first_world(const struct found_ranks *found)
{
    return found->first_world_size && found->first_world_found >= found->first_world_size;
}

static int earlier_first(const void *left, const void *right)
{
    const struct found_rank *a = left, *b = right;
    return a->started_ns != b->started_ns ? COMPARE(a->started_ns, b->started_ns)
                                          : COMPARE(a->own, b->own);
}

void found_ranks_number(struct found_ranks *found, struct rank_set *all)
{
    struct int_map worlds = {0};
    if (found->count)
        qsort(found->items, found->count, sizeof *found->items, earlier_first);
    for (struct found_rank *rank = found->items; rank < found->items + found->count; rank++) {
        if (rank->world && !int_map_get(&worlds, rank->world))
            int_map_put(&worlds, rank->world, (void *)(worlds.count + 1));
        uintptr_t world = (uintptr_t)int_map_get(&worlds, rank->world);
        rank->id = rank_id(world, rank->number);
        rank_set_add_range(all, rank->count ? rank_id(world, 0) : rank->id,
                           rank->count ? rank_id(world, rank->count - 1) : rank->id);
    }
    int_map_clear(&worlds, NULL);
}

void found_ranks_release(struct found_ranks *found)
{
    free(found->items);
    int_map_clear(&found->claims, NULL);
}
