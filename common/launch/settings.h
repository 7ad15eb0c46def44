/* The parts of a trace's options that are passed on. Their strings are borrowed. */
#pragma once

#include "common/base/options.h"
#include "common/format/job.h"

/* They name a program that Open MPI puts before every process that it starts. */
#define OPEN_MPI4_AGENT_VARIABLE "OMPI_MCA_orte_fork_agent"
#define OPEN_MPI5_AGENT_VARIABLE "PRTE_MCA_odls_base_exec_agent"

enum {
    DEFAULT_CRASH_TIMEOUT_S = 60,
    DEFAULT_MAX_CORES = 20,
};

/* What to do about hangs and crashes. */
struct watch_settings {
    double hang_timeout_s; /* or 0 */
    double crash_timeout_s;
    long max_cores;
    bool crash_stacks;
    bool hang_kills; /* --hang-action kill */
};

/* Where a run goes, and how it is completed. */
struct run_settings {
    const char *directory;          /* -o, or NULL */
    struct option_values described; /* --dir */
    bool render_text;
    /* Internal. NULL unless `lanltrace` made the directory and will finish the run. */
    const char *job_id;
    char claimed_job_id[JOB_ID_SIZE]; /* or else what the tracer has found, if anything */
    /* Internal: the affinity that `lanltrace` started with, as in "0-3,8", or NULL. On the launch
     * host the aggregator stays within it. */
    const char *cpu_mask;
    struct watch_settings watch;
};
