/* What is worth changing in the app's I/O. docs/reports.md lists the rules. */
#pragma once

#include "reports/analysis/analysis.h"

struct finding {
    const char *kind; /* for scripts, such as "small-requests" */
    const char *title, *advice;
    char *evidence;
    uint64_t cost_ns;        /* the time in what it is about, on the rank that has most */
    bool is_trivial;         /* it costs next to nothing, and puts no data at risk */
    const struct file *file; /* the one that shows it most, or NULL */
    struct rank_list ranks;
    struct interval time; /* may be empty */
    const char *site;     /* a line that is the run's, or NULL */
};

struct findings {
    struct finding *items; /* the costliest first */
    size_t count;
};

struct findings findings_make(const struct analysis *analysis);
void findings_release(struct findings *findings);
