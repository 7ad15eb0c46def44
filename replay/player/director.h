/* The process that starts a rank's players, each a little before its time. They die with it. */
#pragma once

#include "replay/player/player.h"

/* Call it in a new child of `parent`. It exits with 0 only if all of them do. */
_Noreturn void direct(struct company *company, pid_t parent);
