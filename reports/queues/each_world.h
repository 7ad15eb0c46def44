/* Ranks of different worlds share no numbers, so their queues are matched apart. */
#pragma once

#include "common/format/survey.h"

/* `part` has one world's snapshots, under that world's own ranks. */
typedef void world_visitor(void *context, uint32_t world, const struct survey *part);

bool survey_has_worlds(const struct survey *survey);
void survey_visit_worlds(const struct survey *survey, world_visitor *visit, void *context);
