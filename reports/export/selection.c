#include "reports/export/selection.h"

bool selection_takes_all(const struct selection *selection)
{
    return !selection->ranks.range_count && !selection->path && !selection->call &&
           !selection->from && !selection->to;
}

bool selection_takes(const struct selection *selection, int64_t time, const struct row *row)
{
    if ((selection->from && time < selection->from) || (selection->to && time >= selection->to))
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
