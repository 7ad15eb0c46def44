/* What a run did to its files. Made in one pass, in memory that follows files and ranks. */
#pragma once

#include "common/base/string_map.h"
#include "reports/analysis/file_set.h"
#include "reports/analysis/library_use.h"
#include "reports/reader/completeness.h"
#include "reports/reader/events.h"
#include "reports/reader/notes.h"

/* Ranks and mounts count only the app's files. */
struct rank_traffic {
    uint32_t rank;
    const struct host *host;
    struct traffic traffic;
};

struct mount_traffic {
    const struct mount *mount; /* NULL for files on no known mount */
    uint64_t block_size, files;
    size_t first_file; /* its index */
    struct traffic traffic;
};

struct analysis {
    const struct run *run;
    struct completeness completeness; /* the harmless remarks include the tracers' notes */
    uint64_t events;
    struct interval traced; /* from the first record to the last */
    struct traffic classes[PATH_CLASSES];
    uint64_t listed[PATH_CLASSES]; /* how many of `files` are of each class */
    struct file_set met;           /* every file that a call was on */
    struct file **files;           /* the listed ones: by class, then the most bytes first */
    size_t file_count;
    struct rank_traffic *ranks; /* in rising order */
    size_t rank_count;
    struct mount_traffic *mounts; /* those in use, the most bytes first */
    size_t mount_count;
    struct library_use libraries;
};

/* The run must outlast it. */
struct analysis *analysis_create(const struct run *run, const struct progress_sink *progress);
/* Accepts NULL. */
void analysis_destroy(struct analysis *analysis);
