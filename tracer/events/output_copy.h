#pragma once

#include "tracer/events/observer.h"

/* Records the bytes that the actor's call has just written to the rank's stdout. */
void output_copy(struct observer *observer, struct actor *actor);
