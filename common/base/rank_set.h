/* Any set of ranks, as ranges of their ids. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/rank_id.h"

struct rank_range {
    uint32_t first, last;
};

struct rank_set { /* all zeros is an empty set */
    size_t range_count;
    struct rank_range *ranges; /* rising, with gaps between them */
};

/* Quickest in rising order. */
void rank_set_add(struct rank_set *set, uint32_t rank);
void rank_set_add_range(struct rank_set *set, uint32_t first, uint32_t last);
/* Adds a list such as "0-3,7,1:0-1", with or without brackets and spaces. Returns 0 or -1. */
int rank_set_parse(struct rank_set *set, const char *list, struct error *error);
void rank_set_release(struct rank_set *set);

uint64_t rank_set_size(const struct rank_set *set);
bool rank_set_has(const struct rank_set *set, uint32_t rank);
bool rank_set_equal(const struct rank_set *a, const struct rank_set *b);
/* The ranks of `a` that are not in `b`, for the caller to release. */
struct rank_set rank_set_without(const struct rank_set *a, const struct rank_set *b);

/* "[0-3,7]". Ranges past the first `range_limit` become "...". */
void put_ranks(struct buffer *out, const struct rank_set *set, size_t range_limit);
/* "[0-3,7] (5 processes)" */
void put_counted_ranks(struct buffer *out, const struct rank_set *set);
