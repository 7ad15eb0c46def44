/* Giving a thread a ring once it is busy, and taking it away. */
#pragma once

#include "tracer/fast/space.h"

enum {
    HINT_UNITS = FD_HINT_COUNT / POOL_UNIT_SIZE,
    FIRST_UNITS = HINT_UNITS + LARGE_RING_UNITS + 2 * SMALL_RING_UNITS,
};

enum attach_outcome {
    RING_ATTACHED, /* `registers` are changed, for the caller to set */
    RING_REFUSED,
    RING_CALL_CANCELLED, /* the pool was grown instead: go on at the next stop */
};

/* For a thread that is stopped entering a call. One that has a small ring gets a large one. */
enum attach_outcome thread_ring_attach(struct fast_thread *thread, struct registers *registers);
bool thread_ring_can_grow(const struct fast_thread *thread);
/* A new thread's first calls need not stop if its parent, entering clone, has made room for a ring.
 * The first returns true if it has cancelled the call to do that. */
bool thread_ring_prepare_spare(struct fast_thread *parent, struct registers *registers);
void thread_ring_take_spare(struct fast_thread *child, const struct fast_thread *parent);

/* For a drained thread that is stopped outside the recorder, or dead. Accepts one with no ring. */
void thread_ring_detach(struct fast_thread *thread);
/* For the same: empties the ring. If the app has overwritten it, the thread has another descriptor
 * table by now, or the ring must go, detaches it and returns true, having changed `registers`. */
bool thread_ring_reset(struct fast_thread *thread, struct registers *registers);
