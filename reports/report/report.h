/* What a run did to its files, for people or for scripts. A new format is a row in report.c. */
#pragma once

#include <stdio.h>

#include "reports/analysis/scope.h"

struct report_format;

/* In either letter case. Returns NULL with an error that lists the formats. */
const struct report_format *report_format_find(const char *name, struct error *error);

/* `top` is how many files and ranks to show, or 0 for the format's default.
 * These two return 0, or -1 with errno set. */
int report_run(const struct run *run, const struct scope *scope, const struct report_format *format,
               size_t top, FILE *file, struct progress_sink progress);
int report_comparison(const struct run *before, const struct run *after,
                      const struct report_format *format, FILE *file,
                      struct progress_sink progress);
