/* Which ranks the aggregator has heard from, and from that, when the job is over. */
#pragma once

#include "common/dialer.h"
#include "common/int_map.h"

#define ROLL_NEVER UINT64_MAX

struct roll { /* all zeros is an empty one */
    struct int_map ranks;
    uint32_t expected;  /* 0 if unknown */
    size_t ended;       /* ranks */
    size_t running;     /* connections whose rank has not ended */
    size_t lingering;   /* connections that follow what an ended rank left behind */
    bool failed;        /* a rank has, so the launcher is ending the others */
    bool declared_over; /* by the launcher, or by a signal */
};

void roll_release(struct roll *roll);

/* Returns false for an unsure tracer whose rank is taken: it belongs to another job. */
bool roll_join(struct roll *roll, const struct peer_identity *peer);
void roll_end_rank(struct roll *roll, uint32_t rank, int wait_status, bool lingers);
/* A connection has gone, with what was last said of its rank. */
void roll_leave(struct roll *roll, bool ended, bool lingers);
/* Counts as ended the ranks that have put their records in records/ themselves. */
void roll_find_rank_files(struct roll *roll, const char *run_directory);

bool roll_is_complete(const struct roll *roll);
/* For how many ms nothing must change before the job is taken to be over, or ROLL_NEVER. */
uint64_t roll_quiet_needed(const struct roll *roll);
