/* Names the way in which ranks share each file. docs/reports.md gives the rules. */
#pragma once

#include "common/base/buffer.h"
#include "reports/analysis/file.h"

extern const char *const access_pattern_names[ACCESS_PATTERNS];

/* For files whose tallies are finished, in a job of `ranks` ranks. */
void access_patterns_name(struct file *const *files, size_t count, uint64_t ranks);

/* The name with each run of digits made one '0': what the files of an N-N job have in common. */
void put_name_family(struct buffer *buffer, struct text name);
