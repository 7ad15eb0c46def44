#include "replay/order/crowd.h"

#include <stdlib.h>

#include "common/base/memory.h"

enum {
    /* If each of N tracks waited for N others, a plan would grow with the square of the ranks. */
    DIRECT_WAITS_MAX = 8,
    MEMBERS_MAX = 8192,
};

/* Leaves one member, a step of the conductor that follows all of them. */
static void gather(struct crowd *crowd, struct tracks *tracks)
{
    struct interval range = {0};
    int64_t end = 0;
    for (size_t i = 0; i < crowd->count; i++) {
        const struct member *member = &crowd->members[i];
        track_wait(tracks->conductor, member->mark, FOR_CAUSE, 0);
        interval_widen(&range, member->range);
        end = member->mark.end > end ? member->mark.end : end;
    }
    struct mark mark = track_add_moment(tracks->conductor, tracks->conductor->ready);
    mark.end = end;
    crowd_release(crowd);
    ARRAY_APPEND(crowd->members, crowd->count, (struct member){mark, range});
}

void crowd_condense(struct crowd *crowd, struct tracks *tracks)
{
    if (crowd->count > DIRECT_WAITS_MAX)
        gather(crowd, tracks);
}

static size_t place_of(const struct crowd *crowd, uint32_t track)
{
    size_t low = 0, high = crowd->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (crowd->members[middle].mark.track < track)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void crowd_add(struct crowd *crowd, struct tracks *tracks, struct mark mark, struct interval range)
{
    if (!mark.count)
        return;
    size_t at = place_of(crowd, mark.track);
    if (at < crowd->count && crowd->members[at].mark.track == mark.track) {
        struct member *member = &crowd->members[at];
        member->mark = mark.count > member->mark.count ? mark : member->mark;
        interval_widen(&member->range, range);
        return;
    }
    crowd->members = array_make_room(crowd->members, crowd->count, sizeof *crowd->members);
    memmove(&crowd->members[at + 1], &crowd->members[at],
            (crowd->count++ - at) * sizeof *crowd->members);
    crowd->members[at] = (struct member){mark, range};
    if (crowd->count == MEMBERS_MAX)
        gather(crowd, tracks);
}

void crowd_add_all(struct crowd *crowd, struct tracks *tracks, const struct crowd *others)
{
    for (size_t i = 0; i < others->count; i++)
        crowd_add(crowd, tracks, others->members[i].mark, others->members[i].range);
}

static bool meets(const struct member *member, struct interval range)
{
    return member->range.first < range.last && range.first < member->range.last;
}

void crowd_await(struct crowd *crowd, struct track *track, struct interval range,
                 enum waiting waiting, struct interval span)
{
    size_t met = 0;
    for (size_t i = 0; i < crowd->count && met <= DIRECT_WAITS_MAX; i++)
        met += meets(&crowd->members[i], range);
    if (met > DIRECT_WAITS_MAX)
        gather(crowd, track->tracks);
    for (size_t i = 0; met && i < crowd->count; i++) {
        struct mark mark = crowd->members[i].mark;
        if (!meets(&crowd->members[i], range))
            continue;
        bool outlasts = waiting != FOR_ORDER && mark.end > span.last;
        mark.count -= outlasts && mark.track != track->tracks->conductor->last.track;
        track_wait(track, mark, outlasts ? FOR_ORDER : waiting, span.first);
    }
}

bool crowd_covers(const struct crowd *crowd, struct interval range)
{
    for (size_t i = 0; i < crowd->count; i++)
        if (crowd->members[i].range.first <= range.first &&
            crowd->members[i].range.last >= range.last)
            return true;
    return false;
}

void crowd_release(struct crowd *crowd)
{
    free(crowd->members);
    *crowd = (struct crowd){0};
}
