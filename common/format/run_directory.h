/* Making a run directory, and the names inside it. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

#define RUN_RECORDS "records"
#define RUN_JOB_NAME "job.json"
#define RUN_JOB_FILE RUN_RECORDS "/" RUN_JOB_NAME
/* The aggregator's stderr. */
#define RUN_AGGREGATOR_LOG RUN_RECORDS "/aggregator.log"
/* Only after a crash. Its first line says which rank failed, and how. */
#define RUN_CRASH_REPORT "crash.txt"
/* In job.json. Raised when older versions of lanltrace would misread a run. */
#define RUN_FORMAT 2
/* Every file in records/ with this ending holds frames, of any streams, perhaps repeated. */
#define RUN_FRAMES_SUFFIX ".frames"

/* Whether run_directory_create can be expected to work. Changes nothing. Returns 0 or -1. */
int run_directory_check(const char *path, struct error *error);
/* Only whether a directory can be made beside it. */
int run_directory_check_parent(const char *path, struct error *error);
/* NFS goes on saying that a name is absent, for up to a minute, unless the directory that would
 * hold it is opened. This opens all on the way to the run's files, before they are looked for. */
void run_directory_refresh(const char *path);
/* Refuses a directory whose files no run made, even as rank 0 creates one. Returns 0 or -1. */
int run_directory_refuse_foreign(const char *path, struct error *error);
/* Makes `path` (mode 0700) and its records/. It must be new or empty. Returns 0 or -1. */
int run_directory_create(const char *path, struct error *error);

/* Whether an aggregator holds it, as it does while the job runs. */
bool run_is_being_recorded(const char *path);
