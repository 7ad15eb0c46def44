/* A plan is one file, which every host of a replay maps: a header, chunks of steps, and the tables
 * of tracks and phases. It lasts no longer than the replay, so it has no version.
 *
 * A step is its action, a byte of which members follow, and then variable-length numbers, each but
 * `think` as a difference from the track's previous step. Its paths follow, each with a NUL. */
#pragma once

#include "replay/plan/step.h"
#include "reports/analysis/interval.h"

/* In the replay's directory: the plan, the contact file, and inputs that appear late. */
#define CONTROL_DIRECTORY ".lanltrace-replay"
#define PLAN_FILE CONTROL_DIRECTORY "/plan"

enum {
    HAS_PATH = 1 << STEP_VALUES,
    HAS_NEW_PATH = 2 << STEP_VALUES,
    /* The first track. Its one step ends the preparation, and starts the replay's clock. */
    GATE_TRACK = 0,
};

/* The steps of one thread. Waits are not counted among them. */
struct plan_track {
    uint64_t first_chunk, steps;
    uint32_t place;       /* of its rank, as run_rank_place gives it */
    uint32_t process;     /* the first track of its process */
    uint32_t next_thread; /* of that process, or 0 */
    uint32_t slots;       /* in the first track: how many the process uses */
    uint32_t largest_read, depth;
    bool is_own; /* not a thread of the job: it prepares, or waits for many on behalf of others */
};

struct plan_phase {
    struct interval time;
    uint64_t bytes_read, bytes_written, io_ns;
};

struct plan_header {
    uint64_t tracks_at, track_count, phases_at, phase_count;
    uint64_t rank_count, largest_transfer;
    struct interval time; /* of the job */
};

struct chunk {
    uint64_t next; /* or 0 */
    uint64_t size;
    uint8_t bytes[];
};
