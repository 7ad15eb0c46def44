/* Whether a run holds every logged call, and what it lacks if not. */
#pragma once

#include "reports/reader/run.h"

struct completeness {
    struct remarks missing;  /* empty if the run is complete */
    struct remarks harmless; /* irregular, but nothing is lost */
};

/* Covers the damage met so far: a frame with a right checksum and bad records shows only once it
 * has been read. */
void completeness_assess(const struct run *run, struct completeness *completeness);
void completeness_release(struct completeness *completeness);

/* Whether all of this stream's frames are here, up to its end. */
bool stream_is_whole(const struct stream *stream);
