/* Every stop drains the rings, so idle ones must not be looked at. An idle ring's limit is set to
 * 0, which makes its thread stop before it records anything more. */
#pragma once

#include "tracer/fast/space.h"

void rings_add(struct fast_path *fast_path, struct ring_reader *reader);
void rings_remove(struct fast_path *fast_path, struct ring_reader *reader);
/* For the ring of a stopped thread: gives it its limit, and has it looked at. */
void rings_watch(struct fast_path *fast_path, struct ring_reader *reader);
/* Call it before each drain. */
void rings_forget_idle(struct fast_path *fast_path);
