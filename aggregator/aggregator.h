/* The process that receives every tracer's frames and appends them to records/. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/launch/settings.h"

struct aggregator_settings {
    bool loopback_only;
    /* Unless NULL, called on another thread once the job is over, while its last ranks wait.
     * `wait_status` is rank 0's, or negative. Returns lines for the user, which are freed. */
    char *(*finish)(void *context, int wait_status);
    void *context;
    struct watch_settings watch;
    uint64_t world; /* the key of the ranks that it was started for, if they are restarted ones */
};

/* Serves a run directory that holds a job.json, until the job is over. Returns 0 or -1. */
int aggregator_run(const char *run_directory, const struct aggregator_settings *settings,
                   struct error *error);

/* For use once the job has ended, on any host. Waits, within a time limit, until the aggregator
 * has stored what live tracers still hold, and moves into records/ what tracers left in this
 * host's spool. It does not wait for a daemon that a rank left behind. Returns 0 or -1. */
int aggregator_settle(const char *run_directory, struct error *error);
/* The second half of that, for the aggregator's own `finish`. */
int aggregator_collect_spools(const char *run_directory, struct error *error);
