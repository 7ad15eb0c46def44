/* What the probe's rank 0 writes, and where in records/ it is kept. */
#pragma once

#include <stdbool.h>

#include "skew/probe.h"

/* "before" or "after". */
const char *probe_moment_name(enum probe_moment moment);
/* The file that holds that part of `timing`, for the caller to free. */
char *probe_barrier_path(const char *run_directory, enum probe_moment moment);

bool probe_results_are_complete(const char *path);
/* Turns complete results into clock samples, and barrier lines under a heading that names
 * `program`. Returns 0 or -1. */
int probe_results_store(const char *path, const char *run_directory, enum probe_moment moment,
                        const char *program, struct error *error);
