/* Making a run directory, and the names inside it. */
#pragma once

#include "common/error.h"

#define RUN_RECORDS "records"
#define RUN_JOB_FILE RUN_RECORDS "/job.json"
/* Every file in records/ with this ending holds frames, of any streams, perhaps repeated. */
#define RUN_FRAMES_SUFFIX ".frames"

/* Makes `path` (mode 0700) and its records/. It must be new or empty. Returns 0 or -1. */
int run_directory_create(const char *path, struct error *error);
