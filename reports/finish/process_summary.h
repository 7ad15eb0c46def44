/* What one process did, gathered from its records, and the text of its .summary file. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/int_map.h"
#include "reports/reader/run.h"

struct transfer_totals {
    uint64_t events; /* as many as the export has lines */
    uint64_t bytes_read, bytes_written;
};

struct process_summary {                 /* all zeros before the first record */
    struct int_map captured, uncaptured; /* by call number */
    struct string_map functions;
    struct transfer_totals totals;
    uint64_t fast, stopped;
    char *program;          /* the last one executed */
    char *why_no_fast_path; /* the last reason given, or NULL */
    bool ended;
    int64_t wait_status;
    int64_t user_ns, system_ns, peak_bytes;
};

/* Counts both RECORD_CALL and RECORD_TOTALS, so give it only one of them. */
void process_summary_add(struct process_summary *summary, const struct record *record,
                         const struct int_map *sites);
void process_summary_release(struct process_summary *summary);

void put_process_summary(struct buffer *buffer, const struct process_summary *summary,
                         const struct job *job);
