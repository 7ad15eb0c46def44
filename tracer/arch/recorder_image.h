/* The recorder's code, as the tracer places it in an app and finds threads in it. */
#pragma once

#include "common/base/text.h"
#include "tracer/arch/registers.h"
#include "tracer/shared/ring.h"

struct text recorder_code(void);
/* The return addresses of the calls that the seccomp program must let through. */
void recorder_call_range(uint64_t *start, uint64_t *end);
/* The instruction with which it makes the app's call. */
uint64_t recorder_call_address(void);
/* For ring.entry. */
uint64_t recorder_entry(bool force_stop);

/* `ring_address` 0 means that the thread has no ring, so that its stubs make their calls stop. */
void recorder_set_ring(struct registers *registers, uint64_t ring_address);
/* False once the app has put a value of its own there. */
bool recorder_has_register(const struct registers *registers);
/* Where RINGS_HAVE_KEYS, no register is ours: a table in the app leads from a value of the thread's
 * own to its ring. The second returns false if that thread's memory cannot be reached. */
uint64_t recorder_key(const struct registers *registers);
bool recorder_forget_key(pid_t tid, uint64_t key);
/* Gives the register that points at the ring back to the app. */
void recorder_clear_ring(struct registers *registers);
/* Whether this call asks for something that the recorder's use of the CPU rules out. */
bool recorder_conflicts_with(int number, const uint64_t arguments[CALL_ARGUMENTS]);

enum recorder_stage {
    IN_APP,
    BEFORE_CALL, /* the ring shows nothing of it */
    AT_CALL,     /* the ring shows it begun, but it has not run */
    AFTER_CALL,  /* it has run, and the ring does not show its end */
    AFTER_RECORDING,
};

/* Unless the thread is IN_APP, changes its registers to what they would be at its stub's own
 * syscall instruction: before it, or for the last two just after it. `ring` may be NULL. */
enum recorder_stage recorder_unwind(const struct ring *ring, struct registers *registers);
/* Whether the thread's stop is the recorder handing over a call that has run. */
bool recorder_is_consulting(const struct registers *registers);
