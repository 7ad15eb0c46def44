/* The latest steps of several tracks on one thing, such as the writers of a file. Its size follows
 * the tracks, never the steps. */
#pragma once

#include "replay/order/track.h"

#define EVERYWHERE ((struct interval){0, INT64_MAX})

struct crowd { /* all zeros is empty */
    struct member {
        struct mark mark;
        struct interval range; /* covers all of the track's steps here */
    } * members;               /* by track */
    size_t count;
};

void crowd_add(struct crowd *crowd, struct tracks *tracks, struct mark mark, struct interval range);
void crowd_add_all(struct crowd *crowd, struct tracks *tracks, const struct crowd *others);
/* The track's next step, which took `span`, waits for those whose ranges meet this one. Unless it
 * is FOR_ORDER, it does not wait for a step that outlasted it. */
void crowd_await(struct crowd *crowd, struct track *track, struct interval range,
                 enum waiting waiting, struct interval span);
/* Before it is copied for many: makes it small. */
void crowd_condense(struct crowd *crowd, struct tracks *tracks);
/* Whether one of them reaches over all of the range. */
bool crowd_covers(const struct crowd *crowd, struct interval range);
void crowd_release(struct crowd *crowd);
