/* The memory that variables are likely to be in. Only the reader has the debug information, so
 * this takes each frame, what its words point at, and the start of the program's static data. */
#pragma once

#include "common/format/snapshot.h"
#include "tracer/stacks/address_space.h"

/* Adds pieces for a thread whose frames have their state. */
void variable_memory_collect(struct snapshot *snapshot, const struct thread_stack *thread,
                             struct address_space *space);
/* The same for the start of each static variable of its modules that have debug information. */
void variable_memory_collect_globals(struct snapshot *snapshot, const struct thread_stack *thread,
                                     struct address_space *space);
