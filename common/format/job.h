/* records/job.json: what was run and how it ended. Written by whoever makes the run directory. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/format/capture_settings.h"

#define JOB_ID_SIZE 65

struct job {        /* owns all of its strings, which may hold any bytes */
    char *id;       /* random, but no secret */
    char **command; /* NULL-terminated: the launcher's whole line, or the program's */
    char *directory;
    char *host;
    char *machine; /* the CPU, as `uname -m` names it */
    char *version;
    char *filter;      /* as the user would name it: "default", the regex, or the file */
    char *path_filter; /* or NULL */
    char *logged_functions, *counted_functions; /* regexes, or NULL */
    int format;                                 /* as loaded; a job is saved in the present one */
    int ranks; /* by the launcher's command line, for one that does not tell its ranks; or 0 */
    bool sockets;
    bool count_uncaptured;
    bool fast_path;
    int64_t started_wall_ns;
    int64_t ended_wall_ns; /* 0 until the end is known */
    int wait_status;       /* once ended: the launcher's, or for hand-placed tracers rank 0's */
    int ending_signal;     /* HUP, INT, QUIT or TERM, if lanltrace itself got one during the job */
    int64_t signalled_wall_ns; /* when the first of those came; or 0 */
};

/* Describes the command, starting now in the working directory, under a new id. */
struct job *job_create(char *const *command, const struct capture_settings *capture);
/* Accepts NULL. */
void job_destroy(struct job *job);
/* Replaces the file atomically. Returns 0 or -1. */
int job_save(const struct job *job, const char *run_directory, struct error *error);
/* Returns NULL if this is not a run directory, or is one of a later format. */
struct job *job_load(const char *run_directory, struct error *error);
