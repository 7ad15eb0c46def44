/* What is worth changing in the app's I/O. docs/reports.md lists the rules. */
#pragma once

#include "reports/analysis/analysis.h"

struct finding {
    const char *kind; /* for scripts, such as "small-requests" */
    const char *title, *advice;
    char *evidence;
    const struct file *file; /* the one that shows it most, or NULL */
};

struct findings {
    struct finding *items;
    size_t count;
};

struct findings findings_make(const struct analysis *analysis);
void findings_release(struct findings *findings);
