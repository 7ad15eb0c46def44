/* At the first rank: passes each question on to the rank that plays the track, and its answer back
 * to all who have asked. */
#pragma once

#include "replay/plan/plan.h"
#include "replay/player/board.h"

struct switchboard;

typedef void cue_delivery(void *context, uint32_t place, struct cue cue);

struct switchboard *switchboard_create(const struct plan *plan, cue_delivery *deliver,
                                       void *context);
void switchboard_take(struct switchboard *switchboard, uint32_t from, struct cue cue);
/* Accepts NULL. */
void switchboard_destroy(struct switchboard *switchboard);
