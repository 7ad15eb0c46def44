#pragma once

#include "tracer/events/observer.h"

/* Records the bytes that the actor's call has just written to the rank's stdout. */
void output_copy(struct observer *observer, struct actor *actor);
/* Lines are gathered into one record until the flush, which must come before a process ends. */
void output_add(struct observer *observer, const struct actor *actor, struct text bytes);
void output_flush(struct observer *observer);
