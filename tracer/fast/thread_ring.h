/* Giving a thread a ring once it is busy, and taking it away. */
#pragma once

#include "tracer/arch/registers.h"
#include "tracer/fast/space.h"

enum attach_outcome {
    RING_ATTACHED, /* `registers` are changed, for the caller to set */
    RING_REFUSED,
    RING_CALL_CANCELLED, /* the pool was grown instead: go on at the next stop */
};

/* For a thread that is stopped entering a call. */
enum attach_outcome thread_ring_attach(struct fast_thread *thread, struct registers *registers);
/* For a drained thread that is stopped outside the recorder, or dead. Accepts one with no ring. */
void thread_ring_detach(struct fast_thread *thread);
/* For the same: empties the ring. If the app has overwritten it, or the thread has another
 * descriptor table by now, detaches it instead and returns true, having changed `registers`. */
bool thread_ring_reset(struct fast_thread *thread, struct registers *registers);
