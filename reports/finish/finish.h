/* Completes a run from its records/. Safe to repeat, and on a run that was cut off. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

struct finish_settings {
    bool render_text; /* write the .trace files too */
    /* Called now and then, unless NULL. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
};

struct run_totals {
    uint64_t ranks, processes, events, bytes_read, bytes_written;
    bool complete;
    char **remarks; /* one line for each thing that is missing or was not seen, as in SUMMARY */
    size_t remark_count;
};

/* Writes SUMMARY, timing and each process's files. Returns 0 or -1. */
int run_finish(const char *run_directory, const struct finish_settings *settings,
               struct run_totals *totals, struct error *error);
void run_totals_release(struct run_totals *totals);
