/* Numbered frames, and a run directory with a real aggregator, for testing what carries them.
 * Any failure ends the program. */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/format/frame.h"
#include "common/format/job.h"

struct rig {
    char *root; /* holds the run directory, and is TMPDIR and so holds the spools */
    char *run_directory;
    struct job *job;
    pid_t aggregator; /* or 0 */
};

struct rig *rig_create(void);
/* Kills the aggregator if it still runs, and removes all files. */
void rig_destroy(struct rig *rig);

/* In a child process, on loopback. Returns once the contact file is there. */
void rig_start_aggregator(struct rig *rig);
/* Waits for it to end, and returns its wait status. `usage` may be NULL. */
int rig_reap_aggregator(struct rig *rig, struct rusage *usage);

/* A frame of the stream rank + 1, which is intact but holds no real records. */
struct frame_header numbered_frame(char *frame, uint32_t rank, uint32_t sequence, uint32_t size);

struct stored_frames {
    size_t distinct; /* sequence numbers */
    size_t unbroken; /* how many follow from 0 with none left out */
    size_t through_aggregator;
};

/* What records/ holds of a rank's frames. Every byte there must belong to an intact frame. */
struct stored_frames rig_stored_frames(const struct rig *rig, uint32_t rank);
/* How many paths match a glob pattern, given relative to the root. */
size_t rig_count_files(const struct rig *rig, const char *pattern);
