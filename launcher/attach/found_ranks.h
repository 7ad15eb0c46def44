/* The ranks that the helpers of an untraced job have found, and the ids that they get. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/rank_set.h"

struct found_rank {
    const void *helper;
    uint32_t own; /* the helper's number for it */
    uint32_t number, count;
    uint64_t world; /* a key, or 0 */
    uint64_t started_ns;
    uint32_t id; /* once they are numbered */
};

struct found_ranks { /* all zeros is none */
    struct found_rank *items;
    size_t count;
    struct int_map claims;
    uint32_t first_world_size, first_world_found;
};

/* Takes the rest of an ATTACH_RANK line. Of two that claim one rank, the first is kept. */
void found_ranks_add(struct found_ranks *found, const void *helper, char *line);
bool found_ranks_fill_first_world(const struct found_ranks *found);
/* Numbers the worlds in order of their start, and adds all their ranks, found or not, to `all`. */
void found_ranks_number(struct found_ranks *found, struct rank_set *all);
void found_ranks_release(struct found_ranks *found);
