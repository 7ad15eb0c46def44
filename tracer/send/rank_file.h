/* The file in records/ that a tracer writes itself when no aggregator takes its frames. */
#pragma once

#include "common/format/frame_file.h"
#include "tracer/send/backlog.h"
#include "tracer/send/destination.h"

struct rank_file { /* all zeros until it is needed */
    struct frame_file *file;
    char *buffer;
};

/* Moves some of the backlog into it. Returns 1, or 0 if there was nothing left, or -1 if the run
 * directory is out of sight, full, or another job's. */
int rank_file_take(struct rank_file *rank_file, const struct destination *destination,
                   struct backlog *backlog);
void rank_file_close(struct rank_file *rank_file);
