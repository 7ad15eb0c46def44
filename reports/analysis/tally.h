/* The most frequent values of a stream, in fixed space (Metwally's Space-Saving). */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tally_entry {
    int64_t value;
    uint64_t count;
    /* How often the value may have come before it got its place. If 0, the count is exact. */
    uint64_t missed;
};

struct tally {                   /* all zeros is empty */
    struct tally_entry *entries; /* the most frequent first */
    size_t count;
    uint64_t most_dropped; /* how often a value that has no place may have come */
};

void tally_add(struct tally *tally, int64_t value);
/* No more may then be added to `sum` one by one. */
void tally_merge(struct tally *sum, const struct tally *more);
/* Orders by the counts alone, and keeps the first few, as many as Darshan shows. */
void tally_finish(struct tally *tally);
void tally_release(struct tally *tally);
