/* One rank's calls on one file, while that rank is being read. */
#pragma once

#include "common/format/record.h"
#include "reports/analysis/file.h"
#include "reports/reader/run.h"

struct visit {
    struct traffic traffic; /* its times are still the host's */
    struct trail {
        struct interval extent, run, longest_run;
    } trails[DIRECTIONS];
    struct coverage coverages[DIRECTIONS];
    bool has_written;
    struct coverage first_reads; /* those before it did */
};

/* Darshan's state for a process and a file: the last byte moved in each direction. Opening the
 * file zeroes it. */
struct position {
    int64_t last_byte[DIRECTIONS];
    bool moved[DIRECTIONS];
};

/* Counts a read or write that succeeded. `large_coverages` is as in coverage.h. */
void visit_add_request(struct file *file, struct position *position, const struct record *record,
                       unsigned *large_coverages);
/* Adds the visit to its file, all but the coverages. Returns its traffic, on the corrected clock.
 */
struct traffic visit_end(struct file *file, const struct run *run, const struct stream *stream);
/* Adds a file as one more rank saw it, whose visit has ended, to the file as the job has it. They
 * may be the same. Frees the visit. */
void visit_merge(struct file *file, struct file *of_rank, unsigned *large_coverages);
