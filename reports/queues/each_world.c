#include "reports/queues/each_world.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/rank_id.h"

/* A survey of one world, in its own ranks. Its snapshots share all that they point at. */
static struct survey select_world(const struct survey *survey, uint32_t world)
{
    struct survey part = {.is_of_ended_job = survey->is_of_ended_job};
    uint32_t first = rank_id(world, 0), last = rank_id(world, UINT32_MAX);
    for (size_t i = 0; i < survey->asked.range_count; i++) {
        struct rank_range range = survey->asked.ranges[i];
        if (range.last >= first && range.first <= last)
            rank_set_add_range(&part.asked, (range.first > first ? range.first : first) - first,
                               (range.last < last ? range.last : last) - first);
    }
    /* The size of one world is known only if all ranks were asked. */
    if (rank_set_size(&survey->asked) == survey->job_size)
        part.job_size = rank_set_size(&part.asked);
    for (size_t i = 0; i < survey->count; i++) {
        if (world_of(survey->snapshots[i]->rank) != world)
            continue;
        struct snapshot *copy = copy_bytes(survey->snapshots[i], sizeof *copy);
        copy->rank -= first;
        ARRAY_APPEND(part.snapshots, part.count, copy);
    }
    return part;
}

static uint32_t last_world(const struct survey *survey)
{
    const struct rank_set *asked = &survey->asked;
    return asked->range_count ? world_of(asked->ranges[asked->range_count - 1].last) : 0;
}

bool survey_has_worlds(const struct survey *survey)
{
    return last_world(survey) > 0;
}

void survey_visit_worlds(const struct survey *survey, world_visitor *visit, void *context)
{
    if (!survey_has_worlds(survey)) {
        visit(context, 0, survey);
        return;
    }
    for (uint32_t world = 0; world <= last_world(survey); world++) {
        struct survey part = select_world(survey, world);
        if (part.asked.range_count)
            visit(context, world, &part);
        while (part.count)
            free(part.snapshots[--part.count]);
        survey_release(&part);
    }
}
