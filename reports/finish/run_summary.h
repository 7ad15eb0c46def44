/* The SUMMARY file. */
#pragma once

#include "reports/finish/process_files.h"
#include "reports/reader/completeness.h"

/* `notes` are the remarks that do not make the run incomplete. Returns 0 or -1. */
int run_summary_write(const struct run *run, const char *directory,
                      const struct run_contents *contents, const struct ending *ending,
                      const struct remarks *missing, const struct remarks *notes,
                      struct error *error);
