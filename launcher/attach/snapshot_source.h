/* Where `stacks`, `ps` and `kill` get their answers: a running job. An implementation puts this
 * struct first in its own. */
#pragma once

#include <sys/types.h>

#include "common/format/survey.h"

struct snapshot_request {
    unsigned parts; /* of enum snapshot_part; with none, only the process is described */
    int signal;     /* if not 0, each rank is sent it; a failure is its snapshot's `trouble` */
    int timeout_ms;
};

struct snapshot_source {
    struct rank_set ranks; /* all of the job's, whether or not they can be reached */
    char *run_directory;   /* NULL unless the job is traced */
    /* Adds a snapshot for each of survey->asked that answers in time. Returns 0, even if some or
     * all do not, or -1. */
    int (*ask)(struct snapshot_source *source, const struct snapshot_request *request,
               struct survey *survey, struct error *error);
    void (*close)(struct snapshot_source *source);
};

/* For a job that runs under lanltrace. Returns NULL on failure. */
struct snapshot_source *snapshot_source_of_run(const char *run_directory, int timeout_ms,
                                               struct error *error);

/* For a run whose job is over. Returns NULL if it holds no snapshot. */
struct snapshot_source *snapshot_source_of_ending(const char *run_directory);

struct attach_settings {
    const char *agent; /* the command that reaches another host; NULL for the launcher's own */
    int timeout_ms;
};

/* For a job that was started without lanltrace. Prints a message for each host that it cannot
 * reach. If the job is traced after all, returns NULL with *run_directory set, for the caller to
 * free; otherwise NULL means failure. */
struct snapshot_source *snapshot_source_of_launcher(pid_t launcher,
                                                    const struct attach_settings *settings,
                                                    char **run_directory, struct error *error);
