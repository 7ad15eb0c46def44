/* Something with a value on each rank, such as a variable, with equal values folded. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/rank_set.h"

struct fact_value {
    char *text;
    struct rank_set ranks;
};

struct fact { /* all zeros is one without a name or values */
    char *name;
    size_t value_count;
    struct fact_value **values; /* in order of first appearance */
    struct int_map by_hash;
};

void fact_add(struct fact *fact, const char *text, uint32_t first_rank, uint32_t last_rank);
void fact_release(struct fact *fact);
