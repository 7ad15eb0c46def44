/* Tells a signal that was sent to us alone from one that the job got as well.
 *
 * A terminal, `timeout` and batch systems signal the whole process group, and a launcher that gets
 * a second signal stops cleaning up. The kernel does not say how a signal was addressed, so an idle
 * process in the group is asked whether it got one too. */
#pragma once

#include <stdbool.h>

/* The caller has blocked the signals that it will ask about. Returns a descriptor, which ends the
 * witness when closed, or -1. */
int signal_witness_start(void);
/* False also if there is no witness. */
bool signal_witness_saw(int witness, int number);
