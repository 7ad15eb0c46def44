/* Which rank of which launch a process is. It may have inherited the variables of several
 * launchers, so its ancestors are asked which of them set theirs last. */
#pragma once

#include <sys/types.h>

#include "common/format/job.h"
#include "common/launch/rank.h"

struct placement {
    const struct rank_family *family; /* NULL for a process with no such variables: rank 0 of 1 */
    struct rank rank;
    pid_t starter; /* the ancestor that set them, or 0 */
    /* Equal for all ranks of this launch, and of no other; empty if the launcher offers nothing to
     * make it from. It stays when the launcher restarts its ranks. */
    char launch_id[JOB_ID_SIZE];
    bool is_on_one_host; /* for certain */
    bool is_spawned;
    uint32_t restarts;
    /* As RECORD_SENDER has it, for a spawn or a restart; else 0. Hydra's spawns of one size share
     * one, and only those who see them all can tell them apart. */
    uint64_t world;
};

/* With a `parent` of 0, only the environment is looked at. */
struct placement placement_find(char *const *environment, pid_t parent);
/* Makes any hash fit for RECORD_SENDER and the aggregator. */
uint64_t world_key(uint64_t hash);
