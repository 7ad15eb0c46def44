/* A run's calls in other formats. A new format is a file here and a row in export.c. */
#pragma once

#include <stdio.h>

#include "reports/run/run.h"

struct export_destination {
    FILE *file;
    /* Called now and then, unless NULL. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
};

struct export_format {
    const char *name;
    /* Returns 0, or -1 with errno set. */
    int (*write)(const struct run *run, const struct export_destination *destination);
};

/* In either letter case. Returns NULL with an error that lists the formats. */
const struct export_format *export_format_find(const char *name, struct error *error);

int export_jsonl(const struct run *run, const struct export_destination *destination);
