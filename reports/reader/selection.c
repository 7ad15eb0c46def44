#include "reports/reader/selection.h"

bool selection_takes_all(const struct selection *selection)
{
    return !selection->ranks.range_count && !selection->path && !selection->call &&
           !selection->from && !selection->to;
}

bool selection_takes_rank(const struct selection *selection, uint32_t rank)
{
    return !selection->ranks.range_count || rank_set_has(&selection->ranks, rank);
}

bool selection_takes_time(const struct selection *selection, int64_t time)
{
    return (!selection->from || time >= selection->from) &&
           (!selection->to || time < selection->to);
}

bool selection_takes(const struct selection *selection, int64_t time, const char *call,
                     struct text path, struct text new_path)
{
    return selection_takes_time(selection, time) &&
           (!selection->path || pattern_matches(selection->path, path) ||
            pattern_matches(selection->path, new_path)) &&
           (!selection->call || pattern_matches(selection->call, text_of(call)));
}

void selection_release(struct selection *selection)
{
    rank_set_release(&selection->ranks);
    pattern_destroy(selection->path);
    pattern_destroy(selection->call);
}
