/* The way from a rank's calls to its frames: rings, observer, journal, outlet and sender. */
#pragma once

#include "tracer/events/outlet.h"
#include "tracer/threads/rank.h"

struct recording {
    const struct traced_rank *rank;
    struct sender *sender;
    struct outlet *outlet;
    struct journal *journal;
    int64_t now;            /* the rings are drained up to here */
    int64_t lockstep_until; /* 0 unless it is in lockstep */
};

/* Takes in all that the app has recorded itself, and sets `now`. */
void recording_drain(struct recording *recording);
void recording_report_counts(struct recording *recording);
/* Hands the sender all that is known, even of calls in progress. */
void recording_flush(struct recording *recording);

/* For a rank whose job is about to be ended. Does nothing outside a step of Slurm's. */
void lockstep_begin(struct recording *recording);
/* While in lockstep, call this before any thread is resumed. */
void lockstep_store(struct recording *recording);
