/* One rank's calls on one file, while that rank is being read. */
#pragma once

#include "reports/analysis/deed.h"
#include "reports/analysis/file.h"

struct visit {
    struct trail {
        struct interval extent, run, longest_run;
    } trails[DIRECTIONS];
    struct coverage coverages[DIRECTIONS];
    int64_t busy_until[DIRECTIONS];
    uint64_t burst, burst_bytes; /* the last that it was in, from 1 */
    struct file *of_job;         /* while it is being merged */
};

/* Darshan's state for a process and a file: the last byte moved in each direction. Opening the
 * file zeroes it. */
struct position {
    int64_t last_byte[DIRECTIONS];
    bool moved[DIRECTIONS];
};

/* For a read or write that succeeded: notes where it fell, in the visit and in the deed.
 * `large_coverages` is as in coverage.h. */
void visit_add_request(struct file *file, struct position *position, int64_t offset,
                       struct deed *deed, unsigned *large_coverages);
/* Adds the visit to its file, all but the coverages. */
void visit_end(struct file *file, uint32_t rank);
/* Adds a file as one more rank saw it, whose visit has ended, to the file as the job has it. They
 * may be the same. Frees the visit. */
void visit_merge(struct file *file, struct file *of_rank, unsigned *large_coverages);
