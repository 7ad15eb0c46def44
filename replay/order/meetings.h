/* Infers, from the times of file calls alone, where threads waited for each other.
 *
 * A thread that goes on just after all others have come to rest was waiting for them: a handoff.
 * And where all ranks of an MPI job pause together, they are taken to exchange messages meanwhile.
 * Either is a meeting: what follows it starts from the last arrival. */
#pragma once

#include <sys/queue.h>

#include "replay/order/crowd.h"

enum circle_kind {
    CIRCLE_OF_RANK,
    CIRCLE_OF_JOB,
    CIRCLE_KINDS,
};

/* The threads that may meet. */
struct circle {               /* all zeros at first */
    LIST_HEAD(, seat) active; /* since the last meeting, the latest first */
    struct crowd arrivals;
    uint64_t meetings;
    int64_t met_at, left_at; /* the last arrival at the latest, and the first call after it */
};

struct seat {
    LIST_ENTRY(seat) link;
    struct attendee *attendee;
    struct circle *circle;
    bool is_active;
    uint64_t invited_to, last_attended;
};

struct attendee {
    struct track *track;
    struct seat seats[CIRCLE_KINDS];
    enum circle_kind waits_in;
    bool uses_mpi;
    struct mark last_call, last_rest;
    int64_t last_duration, usual_gap;
    bool last_call_concludes;
    int64_t last_pause, last_lag; /* at the last meeting that it might have attended */
};

void attendee_start(struct attendee *attendee, struct track *track,
                    struct circle *circles[CIRCLE_KINDS], enum circle_kind waits_in);
/* Before a call that started at `now`: makes the track wait, if the thread seems to have. */
void attendee_resume(struct attendee *attendee, int64_t now);
/* After the call's step. One that concludes, such as a close, is often a thread's last for a time.
 */
void attendee_note_call(struct attendee *attendee, struct interval span, bool concludes);
void circle_release(struct circle *circle);
