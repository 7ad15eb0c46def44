#include "common/format/survey.h"

#include <stdlib.h>

#include "common/base/memory.h"

static size_t position_of(const struct survey *survey, uint32_t rank)
{
    size_t before = 0;
    for (size_t span = survey->count; span;) {
        size_t half = span / 2;
        bool is_later = survey->snapshots[before + half]->rank < rank;
        before += is_later ? half + 1 : 0;
        span = is_later ? span - half - 1 : half;
    }
    return before;
}

const struct snapshot *survey_find(const struct survey *survey, uint32_t rank)
{
    size_t at = position_of(survey, rank);
    return at < survey->count && survey->snapshots[at]->rank == rank ? survey->snapshots[at] : NULL;
}

void survey_add(struct survey *survey, struct snapshot *snapshot)
{
    size_t at = position_of(survey, snapshot->rank);
    if (survey_find(survey, snapshot->rank)) {
        snapshot_destroy(survey->snapshots[at]);
    } else {
        ARRAY_APPEND(survey->snapshots, survey->count, NULL);
        memmove(&survey->snapshots[at + 1], &survey->snapshots[at],
                (survey->count - 1 - at) * sizeof(struct snapshot *));
    }
    survey->snapshots[at] = snapshot;
}

struct rank_set survey_silent_ranks(const struct survey *survey)
{
    struct rank_set answered = {0};
    for (size_t i = 0; i < survey->count; i++)
        rank_set_add(&answered, survey->snapshots[i]->rank);
    struct rank_set silent = rank_set_without(&survey->asked, &answered);
    rank_set_release(&answered);
    return silent;
}

void survey_release(struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        snapshot_destroy(survey->snapshots[i]);
    free(survey->snapshots);
    rank_set_release(&survey->asked);
    *survey = (struct survey){0};
}
