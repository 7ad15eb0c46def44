/* A copy of a run's records/ that names no file, host, user or symbol. No file is copied: each is
 * written anew from what was understood, so whatever else the run holds stays behind. */
#pragma once

#include "reports/reader/events.h"

/* `directory` must be new or empty. It becomes a run only once all is written, and then still needs
 * run_finish. Returns 0 or -1. */
int anonymize_run(const struct run *run, const char *source, const char *directory,
                  struct progress_sink progress, struct error *error);
