/* A file of the run directory that is open only while its pending text is written, so that any
 * number of them can be under way at once. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct output_file {
    char *path; /* owned */
    struct buffer pending;
    bool created;
};

/* The first flush replaces the file, and later ones add to it. Returns 0 or -1. */
int output_file_flush(struct output_file *file, struct error *error);
void output_file_release(struct output_file *file);
