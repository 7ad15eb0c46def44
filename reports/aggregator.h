/* The process that receives every tracer's frames and appends them to records/. */
#pragma once

#include "common/error.h"

/* Serves a run directory that holds a job.json, until the job is over. Returns 0 or -1. */
int aggregator_run(const char *run_directory, struct error *error);

/* For use once the job has ended, on any host. Waits, within a time limit, until the aggregator
 * has stored what live tracers still hold, and moves into records/ what tracers left in this
 * host's spool. It does not wait for a daemon that a rank left behind. Returns 0 or -1. */
int aggregator_settle(const char *run_directory, struct error *error);
