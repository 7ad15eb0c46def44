/* The app's calls as marks for charts. A rank with more calls than its share of marks has those
 * that lie close together merged. This is a second pass over the run. */
#pragma once

#include "reports/analysis/analysis.h"

enum mark_kind {
    MARK_READ,
    MARK_WRITE,
    MARK_METADATA,
    MARK_SYNC,
    MARK_LOCK,
    MARK_MPI_IO,
    MARK_KINDS,
};

struct mark {
    struct interval time;
    struct interval offsets; /* empty if unknown, or if it has several files */
    uint64_t calls, bytes, busy_ns;
    const struct file *file; /* NULL if it has several, or none */
    const char *call;        /* NULL likewise */
    enum mark_kind kind;
};

struct rank_marks {
    struct mark *items; /* in order of their start */
    size_t count;
    int64_t resolution_ns; /* the longest that a merged mark can be; 0 if none is merged */
};

/* One for each of the analysis's ranks, for timeline_destroy. */
struct rank_marks *timeline_create(const struct analysis *analysis,
                                   const struct progress_sink *progress);
/* Accepts NULL. */
void timeline_destroy(struct rank_marks *timeline, const struct analysis *analysis);
