/* Finds ranks that wait for each other. What is not known is taken to be able to go on. */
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
    struct rank_set behind; /* in no cycle that is listed, but waiting for one */
};

struct deadlocks deadlocks_find(const struct matching *matching);
void deadlocks_release(struct deadlocks *deadlocks);
