/* Tells the recorder which ring is a thread's: in a register, or under a key. See recorder_image.h.
 */
#pragma once

#include "tracer/arch/registers.h"
#include "tracer/fast/space.h"

/* Points a stopped thread at the ring that it has now, or at none. May change `registers`. */
void ring_pointer_set(struct fast_thread *thread, struct registers *registers);
/* Before its ring is taken away. The thread may be dead. */
void ring_pointer_withdraw(struct fast_thread *thread);
/* At a call's entry. Returns false if the app moves keys about, so that rings cannot be trusted. */
bool ring_pointer_follow_key(struct fast_thread *thread, struct registers *registers);
