/* Completes a run from its records/. Safe to repeat, and on a run that was cut off. */
#pragma once

#include "common/base/error.h"
#include "common/base/progress.h"
#include "reports/ending/ending.h"
#include "reports/reader/remarks.h"

struct finish_settings {
    bool render_text; /* write the .trace files too */
    struct progress_sink progress;
};

struct run_totals {
    uint64_t ranks, processes, events, bytes_read, bytes_written;
    bool complete;
    struct ending ending;
    struct remarks remarks; /* each thing that is missing or was not seen, as in SUMMARY */
};

/* Writes SUMMARY, timing and each process's files. Returns 0 or -1. */
int run_finish(const char *run_directory, const struct finish_settings *settings,
               struct run_totals *totals, struct error *error);
void run_totals_release(struct run_totals *totals);
