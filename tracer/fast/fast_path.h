/* The fast path, as the code that follows threads sees it: hot call sites are rewritten to record
 * inside the app. With --engine ptrace, threads are in no space and all of this does nothing. */
#pragma once

#include "tracer/arch/recorder_image.h"
#include "tracer/fast/space.h"

struct fast_path *fast_path_create(struct observer *observer);
/* All threads must have ended. Accepts NULL. */
void fast_path_destroy(struct fast_path *fast_path);

/* Feeds the observer all that has happened in the rings, and returns up to what time. */
int64_t fast_path_drain(struct fast_path *fast_path);
/* For whoever has events of its own to put between: it samples feed.clock itself, and then drains
 * in steps. Returns the stamp of the next event in the rings, or UINT64_MAX. */
uint64_t fast_path_drain_until(struct fast_path *fast_path, uint64_t stamp);
/* Call before any thread is resumed: mends what the observer says is stale in the rings. */
void fast_path_refresh_hints(struct fast_path *fast_path);
void fast_path_take_counts(struct fast_path *fast_path);

/* A thread's life. Each needs a drain first. */
void fast_thread_inherit(struct fast_thread *child, const struct fast_thread *parent,
                         bool shares_memory);
void fast_thread_exec(struct fast_thread *thread);
void fast_thread_end(struct fast_thread *thread);

/* At a call's entry. Makes the registers those of the app's own site. Returns true if the call has
 * been cancelled, to be made again. One that `must_stop` neither goes back to the recorder nor
 * counts towards rewriting its site. */
bool fast_thread_enter_call(struct fast_thread *thread, struct registers *registers,
                            bool must_stop);
/* After a stopped call's exit has been observed. */
void fast_thread_leave_call(struct fast_thread *thread, struct registers *registers);
/* Makes registers that were saved earlier point at the ring that the thread has now. */
void fast_thread_keep_ring(struct fast_thread *thread, struct registers *registers);
/* Makes the thread's next call stop, or lets its calls be recorded again. */
void fast_thread_force_stop(struct fast_thread *thread, bool force);

/* Takes a thread that is stopped for a signal, or to consult, out of the recorder and the stubs.
 * Unless it was IN_APP, `registers` are changed, for the caller to set. At AFTER_CALL the actor's
 * call has been entered, and its exit is the caller's to handle. */
enum recorder_stage fast_thread_return_to_app(struct fast_thread *thread,
                                              struct registers *registers);
/* Changes a copy of the registers as that would, and leaves the thread where it is. */
void fast_thread_see_app(const struct fast_thread *thread, struct registers *registers);
/* The recorder has faulted before a call, so the app must have overwritten the ring. */
void fast_thread_distrust_ring(struct fast_thread *thread, struct registers *registers);
/* Whether its next instruction is the one with which the recorder, or a stub, makes its call. */
bool fast_thread_is_at_call(const struct fast_thread *thread, const struct registers *registers);
/* After a fault on data: if a stub has found no room below the stack, sends the thread on to make
 * its call without the recorder. */
bool fast_thread_skip_recorder(const struct fast_thread *thread, struct registers *registers);
