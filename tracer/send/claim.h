/* Which run a tracer that was placed by hand belongs to. Ask before it forks away from the app. */
#pragma once

#include "common/format/job.h"
#include "common/launch/rank.h"

/* Rank 0 makes the run directory; the others refuse one that is already in use. `job_id` is what
 * the launcher calls this launch, and stays empty if only the aggregator can tell. Returns 0 or -1.
 */
int claim_run(const char *run_directory, struct job *job, struct rank rank,
              char job_id[JOB_ID_SIZE], struct error *error);
/* For a rank that was spawned or restarted: takes the id of the run that is there, and with
 * `reopens` takes back its end. Returns 0 or -1. */
int claim_run_again(const char *run_directory, bool reopens, char job_id[JOB_ID_SIZE],
                    struct error *error);
