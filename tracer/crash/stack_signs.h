/* What a stopped thread's innermost frames say of how it came to fail. */
#pragma once

#include "tracer/arch/registers.h"

/* Whether a fault at `address` came of running out of stack. */
bool stack_has_overflowed(pid_t tid, const struct registers *registers, uint64_t address);
/* Whether the thread is still where a signal found it `earlier`, or in that signal's handler. */
bool stack_leads_back_to(pid_t tid, const struct registers *registers,
                         const struct registers *earlier);
/* Whether an MPI library called the present code, rather than a signal interrupted it. */
bool stack_is_inside_mpi(pid_t tid, const struct registers *registers);
