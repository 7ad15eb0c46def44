/* Finds ranks that wait for each other. For a certain deadlock, what is not known is taken to be
 * able to go on; for a possible one, to stay as it is. */
#pragma once

#include "reports/queues/matching.h"

struct stuck_rank {
    const struct snapshot *snapshot;
    const struct queue_entry *operation;
};

struct cycle { /* each waits for the next, and the last for the first */
    struct stuck_rank *ranks;
    size_t count;
};

struct deadlocks {
    struct cycle *cycles;
    size_t count;
    bool is_certain;        /* otherwise some rank of each cycle may yet go on */
    uint64_t standstill_ns; /* if there is no cycle, but every rank has waited this long; else 0 */
    struct rank_set behind; /* in no cycle that is listed, but waiting for one */
};

struct deadlocks deadlocks_find(const struct matching *matching);
void deadlocks_release(struct deadlocks *deadlocks);
