#pragma once

#include "tracer/arch/registers.h"

/* Has a thread that is stopped entering a call make this one instead, and returns its result, or
 * -ESRCH if the thread died. No signal can come between. The thread is left to make its own call
 * again: resume it without waiting for an exit. `registers` are updated to match. */
int64_t inject_call(pid_t tid, struct registers *registers, int number,
                    const uint64_t arguments[CALL_ARGUMENTS]);
