/* Whether a run holds every logged call, and what it lacks if not. */
#pragma once

#include "reports/reader/remarks.h"
#include "reports/reader/run.h"

struct completeness {
    struct remarks missing;                                 /* empty if the run is complete */
    struct remarks harmless;                                /* irregular, but nothing is lost */
    const struct remarks *damaged_records, *damaged_clocks; /* which are among those */
};

/* Covers the damage met so far: a frame with a right checksum and bad records shows only once it
 * has been read. */
void completeness_assess(const struct run *run, struct completeness *completeness);
void completeness_release(struct completeness *completeness);

/* The frames of that kind so far. */
uint64_t run_rejected_frames(const struct run *run);
/* A remark, if something that a later lanltrace wrote has been passed over so far; else NULL. */
const char *run_skipped_remark(const struct run *run);
/* Whether the stream has RECORD_TOTALS, and all of the calls that they sum. */
bool stream_totals_are_true(const struct run *run, const struct stream *stream);
