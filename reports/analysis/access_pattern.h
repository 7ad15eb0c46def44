/* Names the way in which ranks share each file. docs/reports.md gives the rules. */
#pragma once

#include "reports/analysis/file.h"

extern const char *const access_pattern_names[ACCESS_PATTERNS];

/* For files whose tallies are finished, in a job of `ranks` ranks. */
void access_patterns_name(struct file *const *files, size_t count, uint64_t ranks);

/* As Drishti has it, over a fifth of the requests go backward. */
bool traffic_is_random(const struct traffic *traffic);
