/* Where MPI's time goes: by function, by rank, and from rank to rank. */
#pragma once

#include "reports/calls/call_counts.h"
#include "reports/text/json.h"

struct function_total {
    const char *function;
    uint64_t calls, bytes, unsized, time_ns;
};

struct rank_pair {
    uint32_t from, to;
    uint64_t messages, bytes;
};

struct call_totals {
    uint64_t traced_ns;               /* summed over the ranks that made calls */
    struct function_total *functions; /* the most time first */
    size_t function_count;
    /* Those that spend much less time in MPI than the median rank, which is `median_wait_ns`. */
    struct rank_time *awaited;
    size_t awaited_count;
    uint64_t median_wait_ns;
    struct rank_pair *pairs; /* of point-to-point messages; the most bytes first */
    size_t pair_count;
    bool lacks_pairs; /* a rank left no queues, or not all of them */
};

struct call_totals call_totals_gather(const struct run *run, const struct rank_set *ranks);
void call_totals_release(struct call_totals *totals);
void put_call_totals(struct buffer *out, const struct call_totals *totals);
void json_add_call_totals(struct json *json, const struct call_totals *totals);
