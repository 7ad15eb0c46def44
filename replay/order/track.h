/* Tracks while they are planned, and how one comes to wait for another.
 *
 * A track only ever waits for a step that was planned earlier, so no replay can deadlock. */
#pragma once

#include "common/base/int_map.h"
#include "replay/plan/plan_writer.h"

/* A step that has been planned. */
struct mark {
    uint32_t track;
    uint64_t count; /* of the track's steps, up to and with this one; 0 for no step */
    int64_t end;    /* on the run's clock */
};

struct tracks {
    struct plan_writer *writer;
    struct track **all;
    size_t count;
    struct track *conductor; /* it waits for many, so that others need wait only for it */
    bool drops_computing;
};

struct track {
    struct tracks *tracks;
    struct track_writer writer;
    struct mark last;
    int64_t ready;          /* what follows this time is computing */
    int64_t discount;       /* of the time since then: the tracer took it */
    struct int_map awaited; /* the highest count so far, by track */
};

enum waiting {
    /* The order matters, but the thread was computing meanwhile. */
    FOR_ORDER,
    /* The same, unless the thread went on so soon after that it seems to have been waiting. */
    FOR_INPUT,
    /* The thread was waiting, so this is no computing. */
    FOR_CAUSE,
};

/* With `process` NULL, it is the first of a new process. */
struct track *track_create(struct tracks *tracks, uint32_t place, struct track *process);
/* `now` is when the track's next step started. */
void track_wait(struct track *track, struct mark mark, enum waiting waiting, int64_t now);
/* So much of the time up to `until` was no computing of the job's. */
void track_discount(struct track *track, int64_t ns, int64_t until);
/* Sets the step's times from `span`. */
struct mark track_add(struct track *track, struct step *step, struct interval span);
struct mark track_add_moment(struct track *track, int64_t time);
/* Frees what only more steps would need. */
void track_rest(struct track *track);
/* Stores their table, and frees them. */
void tracks_finish(struct tracks *tracks, struct plan_header *header);
