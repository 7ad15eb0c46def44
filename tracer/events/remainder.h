/* What is left to do of a call that normally moves all that it is asked to. */
#pragma once

#include "tracer/events/actor.h"

struct remainder {
    int number;
    uint64_t arguments[CALL_ARGUMENTS];
    int64_t size; /* for a vector, of its next piece alone */
};

/* The call that carries on after `done` bytes or events. Returns false if nothing is left, or if
 * the actor's call is not of that kind. */
bool remainder_find(struct remainder *rest, const struct actor *actor, int64_t done);
/* Whether the call would have gone on, rather than return what it had. */
bool remainder_would_block(const struct actor *actor);
