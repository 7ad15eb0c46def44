#include "reports/export/selection.h"

bool selection_takes_rank(const struct selection *selection, uint32_t rank)
{
    return !selection->ranks.range_count || rank_set_has(&selection->ranks, rank);
}

bool selection_takes(const struct selection *selection, int64_t time, const struct row *row)
{
    if ((selection->from && time < selection->from) ||
        (selection->has_end && time >= selection->to))
        return false;
    if (selection->path && !pattern_matches(selection->path, row->path) &&
        !pattern_matches(selection->path, row->new_path))
        return false;
    return !selection->call || pattern_matches(selection->call, text_of(row->call));
}

void selection_release(struct selection *selection)
{
    rank_set_release(&selection->ranks);
    pattern_destroy(selection->path);
    pattern_destroy(selection->call);
}
