/* A file of the run directory that is open only while its pending text is written, so that any
 * number of them can be under way at once. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct output_file {
    char *path; /* owned */
    struct buffer pending;
    bool is_oversized; /* it has met a limit on the size of files, and takes no more */
    char *draft;       /* where it is written until it is whole; NULL before the first flush */
};

/* Both return 0 or -1. Only the second changes the file at `path`, and all at once. */
int output_file_flush(struct output_file *file, struct error *error);
int output_file_complete(struct output_file *file, struct error *error);
/* Calls one of those, but a file that is too large is only counted: it must not cost the run the
 * others. */
int output_file_write_if_it_fits(struct output_file *file,
                                 int (*write)(struct output_file *file, struct error *error),
                                 uint64_t *oversized, struct error *error);
/* Removes what was not completed. */
void output_file_release(struct output_file *file);
