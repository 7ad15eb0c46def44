/* Putting the recorder into an address space, and giving it up. */
#pragma once

#include "tracer/arch/registers.h"
#include "tracer/fast/space.h"

#define CPU_FEATURE_IS_TAKEN "the program uses a feature of the CPU that the recorder relies on"

/* Takes the next step, in place of the call that the thread is entering. */
void install_step(struct fast_thread *thread, struct registers *registers);
/* Puts all code back. Returns false if that cannot be done yet. */
bool install_retire(struct fast_thread *thread, const char *reason);
/* At the entry of a call of TRAIT_STOPS or TRAIT_MEMORY: retires the space, or restores sites that
 * it threatens. Returns false if the call must wait, because that cannot be done yet. May change
 * `registers`. */
bool install_guard(struct fast_thread *thread, struct registers *registers);
/* Says in the process's summary why its calls stop. */
void install_report_failure(struct fast_thread *thread, const char *reason);
