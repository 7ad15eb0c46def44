/* What the job did to one file, or to a name whose file is not known. */
#pragma once

#include "common/format/path_class.h"
#include "reports/analysis/coverage.h"
#include "reports/analysis/tally.h"
#include "reports/analysis/traffic.h"
#include "reports/reader/mounts.h"
#include "reports/reader/rank_list.h"

enum access_pattern {
    ACCESS_SINGLE,
    ACCESS_N_N,
    ACCESS_SEGMENTED,
    ACCESS_STRIDED,
    ACCESS_OTHER,
    ACCESS_PATTERNS,
};

enum {
    /* Where the run does not say. */
    ASSUMED_BLOCK_SIZE = 4096
};

/* Where in the file the requests of one direction fell. A run is a rank's requests that follow on
 * from one another, and a jump starts the next run. */
struct layout {
    uint32_t ranks, first_rank, last_rank;
    struct interval offsets;
    struct interval *extents; /* of each rank that has any */
    size_t extent_count;
    uint64_t jumps, forward_jumps;
    struct tally strides; /* from the end of a run to the start of the next, as Darshan has it */
    struct tally periods; /* from start to start */
    struct coverage coverage;
};

/* All but `mapped` are the tracer's estimates. */
struct mapping_use {
    uint64_t mapped, touched, dirtied;
    uint64_t settled; /* of the mapped bytes, in whole pages: those measured as they went */
    bool was_read, hides_dirt, is_shared, is_private, is_writable;
};

struct file {
    struct text path; /* the first name that the lowest rank gave it */
    size_t index;     /* in the order that they were met */
    uint32_t number;  /* the reader's, or 0 */
    enum path_class class;
    const struct mount *mount; /* or NULL */
    uint64_t block_size;
    bool is_directory;
    bool is_output;  /* it was written as stdout or stderr */
    bool is_random;  /* see access_pattern.h */
    uint32_t folded; /* if it stands for all small files with a name like its path: how many */
    bool is_folded;
    uint64_t family;      /* a hash of its path without the digits */
    struct interval used; /* from its first call to its last */
    struct mapping_use mapping;
    struct rank_list ranks; /* that opened it or moved data */
    struct traffic traffic;
    struct tally sizes;
    struct layout layouts[DIRECTIONS];
    enum access_pattern pattern;
    int64_t stride, period; /* of a strided file, or 0 if they vary */
    struct visit *visit;    /* while it is only one rank's, or NULL */
};

/* Directories and names that were only looked up count in the totals, but get no row. */
static inline bool file_is_listed(const struct file *file)
{
    return file->ranks.count && !file->is_directory;
}

static inline uint64_t file_count_of(const struct file *file)
{
    return file->is_folded ? file->folded : file_is_listed(file);
}
