/* The app's transfers on grids of fixed size, for charts. This is a second pass over the run: the
 * grids' ranges and the busiest files are known only after the first. */
#pragma once

#include "reports/analysis/analysis.h"

enum {
    TIME_STEPS = 200,
    RANK_ROWS_MAX = 100,
    MAPPED_FILES = 3,
    MAP_COLUMNS = 200,
    MAP_ROWS = 110,
};

/* Offset against time, for one direction of one file. */
struct offset_map {
    const struct file *file;
    enum activity direction;
    /* 1 + the rank, or 0. Of several ranks in a cell, each is as likely to be the one shown. */
    _Atomic uint32_t cells[MAP_ROWS][MAP_COLUMNS];
};

struct timeline {
    struct interval time; /* of the app's transfers; empty if there were none */
    bool has_worlds;      /* then the ranks here are their places: see run_rank_place */
    uint64_t rank_limit;  /* one past the highest rank */
    uint64_t ranks_per_row, rows;
    /* A request's bytes are spread evenly over its duration. */
    double bytes[DIRECTIONS][RANK_ROWS_MAX][TIME_STEPS];
    struct offset_map maps[MAPPED_FILES * DIRECTIONS];
    size_t map_count;
};

/* For the caller to free. */
struct timeline *timeline_create(const struct analysis *analysis,
                                 const struct progress_sink *progress);
