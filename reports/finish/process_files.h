/* Writes HOST.PID.trace, .out and .summary for every process of a run. */
#pragma once

#include "reports/finish/finish.h"
#include "reports/finish/process_summary.h"
#include "reports/reader/notes.h"

/* What was learnt on the way. */
struct run_contents { /* all zeros at first */
    uint64_t processes;
    struct transfer_totals totals;
    struct notes notes;
    uint64_t oversized;       /* files that were left out for their size */
    struct remarks new_texts; /* the paths of .trace files that were not there before */
};

/* Unless the run is `complete`, each .trace and .summary says so. Returns 0 or -1. */
int process_files_write(const struct run *run, const char *directory, bool complete,
                        const struct finish_settings *settings, struct run_contents *contents,
                        struct error *error);
void run_contents_release(struct run_contents *contents);
