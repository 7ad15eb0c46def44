/* Writes HOST.PID.out and .summary for every process of a run, and names its .trace. */
#pragma once

#include "reports/finish/finish.h"
#include "reports/finish/output_file.h"
#include "reports/finish/process_summary.h"
#include "reports/reader/notes.h"

#define INCOMPLETE_LINE "# lanltrace: this run is incomplete; SUMMARY says why\n"

struct trace_file {
    struct output_file output;
    bool is_started, is_new; /* the last: there was none before */
};

/* What was learnt on the way. */
struct run_contents { /* all zeros at first */
    uint64_t processes;
    struct transfer_totals totals;
    struct notes notes;
    uint64_t oversized;          /* files that were left out for their size */
    struct int_map *trace_files; /* for each stream, by process number */
    size_t stream_count;
    char *why_no_text; /* if the disk had no room for the .trace files */
};

/* Unless the run is `complete`, each .summary says so. Returns 0 or -1. */
int process_files_write(const struct run *run, const char *directory, bool complete,
                        struct progress_sink progress, struct run_contents *contents,
                        struct error *error);
void run_contents_release(struct run_contents *contents);
