/* Our memory in the app counts towards its limits on address space and locked memory. A call that
 * fails only for that reason is made again once the rings have gone. */
#pragma once

#include "tracer/fast/space.h"

/* After the thread's call has given `result`. Returns true if it must be withdrawn and made again.
 */
bool vacate_for_call(struct fast_thread *thread, int64_t result);
/* At the entry of that call, which this cancels until thread->vacates_until is 0. */
void vacate_step(struct fast_thread *thread, struct registers *registers);
