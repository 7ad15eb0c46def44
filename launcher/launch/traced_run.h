/* One run from start to end: the run directory, the probes, the job and the closing lines. */
#pragma once

#include "common/format/job.h"
#include "common/launch/settings.h"
#include "launcher/launch/launch_command.h"

struct traced_run {
    const struct run_settings *settings; /* borrowed; the rest is owned */
    bool probe_clocks;
    struct job *job;
    char *name;      /* of the run directory, as the user knows it */
    char *directory; /* the same, absolute */
    struct launch_plan plan;
    struct traced_launch launch;
};

/* Returns the job's wait status, or -1 if it could not be started. Once it has, trouble is only
 * printed: the status stays the job's. */
int traced_run_perform(struct traced_run *run, struct error *error);
void traced_run_release(struct traced_run *run);
