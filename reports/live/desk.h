/* The aggregator's side of the commands that ask a running job something. */
#pragma once

#include "reports/live/switchboard.h"

struct desk;

struct desk *desk_create(struct switchboard *switchboard);
/* Hangs up on all. */
void desk_destroy(struct desk *desk);
/* Takes the channel of a PEER_INQUIRER. */
void desk_admit(struct desk *desk, struct channel *channel);
/* Call it a few times a second. */
void desk_tick(struct desk *desk);
