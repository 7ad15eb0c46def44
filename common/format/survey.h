/* The answers to one request for snapshots. */
#pragma once

#include "common/base/rank_set.h"
#include "common/format/snapshot.h"

struct survey {            /* all zeros is an empty one */
    struct rank_set asked; /* those with no snapshot did not answer */
    uint64_t job_size;
    size_t count;
    struct snapshot **snapshots; /* by rank */
};

/* Takes the snapshot. It replaces an earlier one of its rank. */
void survey_add(struct survey *survey, struct snapshot *snapshot);
/* Or NULL. */
const struct snapshot *survey_find(const struct survey *survey, uint32_t rank);
/* The ranks that were asked and did not answer, for the caller to release. */
struct rank_set survey_silent_ranks(const struct survey *survey);
void survey_release(struct survey *survey);
