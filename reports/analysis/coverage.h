/* Which bytes of a file have been read, or written, so far: finds those that are touched again.
 * Ranks must come one after another.
 *
 * It is exact while the bytes form few enough separate ranges. Past that it watches only a sample
 * of the file and scales what it sees. It may then miss a small overlap, but never invents one. */
#pragma once

#include <stddef.h>

#include "reports/analysis/interval.h"

struct coverage {      /* all zeros is an untouched file */
    uint64_t repeated; /* bytes touched again by the same rank */
    uint64_t shared;   /* bytes touched after another rank did */
    unsigned level;    /* one byte in 2^level is watched, so 0 is exact */
    /* Sorted ranges, at both ends of the array. The gap between them stays where the last change
     * was, so that requests in rising order move nothing. */
    struct piece *pieces;
    uint32_t before, after, capacity, limit;
    /* Those far from the gap wait here, to be added in order. The figures leave them out until a
     * rank ends, or it is merged or forgotten. */
    uint32_t waiting_count, erasures;
    struct piece *waiting;
};

/* All the coverages of a run share *large_ones, which starts at 0: only the first few that outgrow
 * their space get more. */
void coverage_add(struct coverage *coverage, struct interval bytes, unsigned *large_ones);
void coverage_end_rank(struct coverage *coverage);
/* Adds all that one more rank has touched, as a coverage of its own has it, and ends that rank. */
void coverage_merge(struct coverage *coverage, struct coverage *of_rank, unsigned *large_ones);
/* These bytes have new contents. */
void coverage_erase(struct coverage *coverage, struct interval bytes);
/* Starts again on new contents. */
void coverage_forget(struct coverage *coverage);
/* Keeps the figures. */
void coverage_release(struct coverage *coverage);
