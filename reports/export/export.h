/* A run's calls in other formats. A new format is a file here and a row in export.c. */
#pragma once

#include <stdio.h>

#include "reports/reader/events.h"
#include "reports/reader/selection.h"

struct export_format;

/* In either letter case. Returns NULL with an error that lists the formats. */
const struct export_format *export_format_find(const char *name, struct error *error);

/* Returns how many events it wrote, or -1 with errno set. */
int64_t export_run(const struct run *run, const struct export_format *format,
                   const struct selection *selection, FILE *file, struct progress_sink progress);
