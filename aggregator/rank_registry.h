/* Which ranks the aggregator has heard from, and from that, when the job is over. */
#pragma once

#include "common/base/int_map.h"
#include "common/wire/dialer.h"

#define REGISTRY_NEVER UINT64_MAX

struct rank_registry {     /* all zeros is an empty one */
    struct int_map ranks;  /* of world 0: those of others only keep the job running */
    struct int_map worlds; /* their numbers, by key */
    uint64_t first_world;  /* the key that stands for world 0 */
    uint32_t launched;     /* by the launcher's command line, or 0 */
    uint32_t expected;     /* 0 if unknown */
    size_t ended;          /* ranks */
    size_t running;        /* connections whose rank has not ended */
    size_t lingering;      /* connections that follow what an ended rank left behind */
    bool failed;           /* a rank has, so the launcher is ending the others */
    bool declared_over;    /* by the launcher, or by a signal */
};

void registry_release(struct rank_registry *registry);

/* Worlds are numbered as they are first heard of. */
uint32_t registry_id_of(struct rank_registry *registry, const struct peer_identity *peer);
/* From here on, ranks are ids. Returns false for an unsure tracer whose rank is taken: it belongs
 * to another job. */
bool registry_join(struct rank_registry *registry, const struct peer_identity *peer);
void registry_end_rank(struct rank_registry *registry, uint32_t rank, int wait_status,
                       bool lingers);
/* A connection has gone, with what was last said of its rank. */
void registry_leave(struct rank_registry *registry, bool ended, bool lingers);
/* Counts as ended the ranks that have put their records in records/ themselves. */
void registry_find_rank_files(struct rank_registry *registry, const char *run_directory);

bool registry_is_complete(const struct rank_registry *registry);
/* For how many ms nothing must change before the job is taken to be over, or REGISTRY_NEVER. */
uint64_t registry_quiet_needed(const struct rank_registry *registry);
