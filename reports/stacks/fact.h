/* Something with a value on each rank, such as a variable, with equal values folded. */
#pragma once

#include "common/base/rank_set.h"
#include "common/base/string_map.h"

struct fact_value {
    const char *text;
    struct rank_set ranks;
};

struct fact { /* all zeros is one without a name or values */
    char *name;
    struct string_map values; /* of struct fact_value, in order of first appearance */
};

void fact_add(struct fact *fact, const char *text, uint32_t first_rank, uint32_t last_rank);
void fact_release(struct fact *fact);
