/* Writes HOST.PID.trace for every process of a run. */
#pragma once

#include "reports/finish/process_files.h"

/* From a sample of the run: how many bytes more than the disk has the files would take, or 0. */
uint64_t trace_files_shortfall(const struct run *run, const char *directory,
                               const struct run_contents *contents);
/* Returns 0, or -1 with errno set, having removed the files that were not there before. */
int trace_files_write(const struct run *run, bool complete, struct progress_sink progress,
                      struct run_contents *contents, struct error *error);
