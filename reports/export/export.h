/* A run's calls in other formats. A new format is a file here and a row in export.c. */
#pragma once

#include <stdio.h>

#include "reports/reader/events.h"
#include "reports/reader/selection.h"

struct export_format;

/* In either letter case. Returns NULL with an error that lists the formats. */
const struct export_format *export_format_find(const char *name, struct error *error);

enum export_target {
    TO_STREAM,
    TO_FILE, /* it must be able to seek */
    TO_DIRECTORY,
};

enum export_target export_format_target(const struct export_format *format);

#define FIO_LIMITS                                                                                 \
    "the order between ranks, threads, the depth of asynchronous requests, locks, truncation, or " \
    "any call on names and directories"

/* Returns how many events it wrote, or -1 with errno set. */
int64_t export_run(const struct run *run, const struct export_format *format,
                   const struct selection *selection, FILE *file, struct progress_sink progress);
/* The same, into an empty directory. */
int64_t export_run_into(const struct run *run, const struct export_format *format,
                        const struct selection *selection, const char *directory,
                        struct progress_sink progress);
