/* A thread's Python frames. The thread must stay still, but the others may run. */
#pragma once

#include "common/format/snapshot.h"
#include "tracer/stacks/python_runtime.h"

/* The innermost `limit`, innermost first, for the caller to release. Their `host` counts the calls
 * of the interpreter's C loop, from the innermost. */
struct script_frames python_frames_read(struct address_space *space,
                                        const struct python_runtime *runtime, pid_t tid,
                                        size_t limit);
