/* The files that a crash leaves in the run directory. Each function returns lines for the user,
 * which the caller frees. */
#pragma once

#include "common/wire/answers.h"
#include "reports/crash/crash.h"

/* Writes crash.txt and the DOT files. Adds to `cored` the first failing rank and one rank of each
 * other stack, `max_cores` at most. */
char *crash_report_write(struct crash *crash, size_t max_cores, struct rank_set *cored);
/* Adds to crash.txt what came of asking those for cores. */
char *crash_report_cores(const struct crash *crash, const struct rank_set *cored,
                         const struct answers *answers);
