/* The observer's short cut for the bulk of all events: a read or write that has succeeded, with
 * nothing else happening during it, on a file whose position the model is sure of. */
#pragma once

#include "tracer/events/observer.h"

struct finished_call {
    int number;
    const uint64_t *arguments;
    int64_t start, end, result;
};

/* Has the effect of observer_enter and observer_exit; or returns false and has none. */
bool plain_transfer_log(struct observer *observer, struct actor *actor,
                        const struct finished_call *call);
/* The same for more calls just like the one that was logged last. `stride` matters only if they
 * give their own positions. */
bool plain_transfer_repeat(struct observer *observer, struct actor *actor, int64_t stride,
                           const struct call_time *times, size_t count);
