/* The answers to one request for snapshots. */
#pragma once

#include "common/base/rank_set.h"
#include "common/format/snapshot.h"

struct survey {            /* all zeros is an empty one */
    struct rank_set asked; /* those with no snapshot did not answer */
    uint64_t job_size;
    bool is_of_ended_job; /* its snapshots are last looks */
    size_t count;
    struct snapshot **snapshots; /* by rank */
};

/* Takes the snapshot. It replaces an earlier one of its rank. */
void survey_add(struct survey *survey, struct snapshot *snapshot);
/* Or NULL. */
const struct snapshot *survey_find(const struct survey *survey, uint32_t rank);
/* The ranks that were asked and did not answer, for the caller to release. */
struct rank_set survey_silent_ranks(const struct survey *survey);
/* What to say of those. */
static inline const char *survey_silence(const struct survey *survey)
{
    return survey->is_of_ended_job ? "ended cleanly, or left no last stack" : "did not answer";
}

void survey_release(struct survey *survey);
