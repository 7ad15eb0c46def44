/* Each rule fills in the evidence of its finding and what else it knows, or else leaves the finding
 * alone. It may replace the advice with some that fits better. */
#pragma once

#include "reports/analysis/findings.h"

typedef void finding_rule(const struct analysis *analysis, struct finding *finding);

/* rules_of_requests.c */
finding_rule find_small_requests, find_frequent_output, find_misaligned_requests,
    find_random_access, find_independent_mpi_io, find_overlapping_writes, find_reread_data;

/* rules_of_calls.c */
finding_rule find_metadata_storm, find_library_lookups, find_failed_opens, find_lock_waits,
    find_frequent_syncs, find_failed_io, find_slow_call, find_stuck_call;

/* rules_of_ranks.c */
finding_rule find_serial_io, find_straggler, find_slow_host, find_skewed_clock, find_mpi_waits;

/* testimony.c: what the rules share. */

/* Of one symptom, in those of the app's files that a rule counts. */
struct testimony {
    enum symptom symptom;
    struct incidence sum;
    uint64_t files, requests, syncs, small_bytes, large_misaligned;
    struct interval time;
    struct rank_list ranks;   /* that have more than a little of it */
    const struct file *worst; /* by time, with all that had its name */
    struct incidence of_worst;
    bool leaves_files_out;
    const struct rank_traffic *worst_rank;
};

typedef bool file_test(const struct analysis *analysis, const struct file *file);

/* A rank's sum over its calls as time that passed, which is less if its threads overlap. */
uint64_t elapsed_in_calls(const struct rank_traffic *rank, uint64_t sum_ns);
/* `counts` may be NULL. */
struct testimony testimony_take(const struct analysis *analysis, enum symptom symptom,
                                file_test *counts);
/* Fills in the finding. Takes over `sentence`, and adds the worst file to it. */
void testify(const struct analysis *analysis, const struct testimony *testimony, char *sentence,
             struct finding *finding);
/* The same, but the sentence is left as it is. */
void testify_plainly(const struct analysis *analysis, const struct testimony *testimony,
                     char *sentence, struct finding *finding);
/* Takes over `sentence`, and gives the finding its file and that file's line. `activities` is a set
 * of bits. */
void finding_name_file(const struct analysis *analysis, struct finding *finding, char *sentence,
                       const struct file *file, const char *amount, unsigned activities);
