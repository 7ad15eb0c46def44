/* The stretches of time in which the job did its I/O: the ranks' bursts, joined. */
#pragma once

#include "reports/analysis/bursts.h"

struct phase {
    struct interval time;
    uint64_t bytes[DIRECTIONS], call_ns[DIRECTIONS];
    uint64_t io_ns; /* its length; or, if that is mostly computing, the ranks' time in calls */
    uint64_t ranks, files;
    const struct file *largest; /* or NULL, as the next */
    const struct file *slowest_file;
    uint32_t slowest_rank;
    uint64_t slowest_ns, slowest_bytes, median_ns, median_bytes;
};

struct phases {
    struct phase *items; /* in time order */
    size_t count;
    int64_t pause_ns; /* shorter pauses may lie within a phase */
};

/* Takes over the bursts of all ranks, whose files are the job's. */
struct phases phases_find(struct burst *bursts, size_t count, int64_t pause_ns);

static inline uint64_t phase_bytes(const struct phase *phase)
{
    return phase->bytes[READING] + phase->bytes[WRITING];
}
