/* A set of ranks in fixed space, for messages: the first few ranges, and how many in all. */
#pragma once

#include "common/base/rank_id.h"

enum {
    RANK_LIST_RANGES = 12
};

struct rank_list { /* all zeros is an empty list */
    struct {
        uint32_t first, last;
    } ranges[RANK_LIST_RANGES];
    unsigned range_count;
    uint64_t count;
    uint64_t next; /* one past the highest rank */
};

struct rank_phrase {
    char text[RANK_LIST_RANGES * 24 + 48];
};

/* Ranks must come in rising order; a repeat is ignored. */
void rank_list_add(struct rank_list *list, uint32_t rank);
void rank_list_add_range(struct rank_list *list, uint32_t first, uint32_t last);
/* "rank 3", "ranks 0-3,7", or "ranks 0,2,4,... (700 in all)". */
struct rank_phrase rank_list_phrase(const struct rank_list *list);
