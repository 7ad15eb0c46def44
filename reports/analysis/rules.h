/* Each rule fills in the evidence of its finding, and the file if there is one, or else leaves the
 * finding alone. */
#pragma once

#include "reports/analysis/findings.h"

typedef void finding_rule(const struct analysis *analysis, struct finding *finding);

/* rules_of_files.c */
finding_rule find_overlapping_writes, find_small_requests, find_misaligned_requests,
    find_random_access, find_reread_data, find_metadata_storm, find_failed_opens, find_lock_waits,
    find_frequent_syncs;

/* rules_of_ranks.c */
finding_rule find_straggler, find_slow_host, find_skewed_clock, find_mpi_waits;
