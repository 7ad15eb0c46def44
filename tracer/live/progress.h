/* For --hang-timeout: tells the aggregator whether the rank gets anywhere. */
#pragma once

#include "tracer/live/live.h"

/* Call it a few times a second, after a drain. */
void progress_report(struct live *live);
/* For --hang-action kill. What TERM does not end, KILL does some seconds later. */
void progress_end_rank(struct live *live, int64_t timeout_ms);
