/* Between the kernel's values on this CPU and those that runs store. The tracer converts as it
 * reads a register or /proc, so all else knows only the stored ones. */
#pragma once

#include <stdint.h>

/* A negative number stays as it is. A call that the CPU lacks has a negative native number. */
static inline int syscall_from_native(int number);
static inline int syscall_to_native(int number);
static inline uint64_t open_flags_from_native(uint64_t flags);
static inline uint64_t open_flags_to_native(uint64_t flags);

#include "cpu_native.h"
