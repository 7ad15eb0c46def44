/* A thread's Python frames. The thread must stay still, but the others may run. */
#pragma once

#include "common/format/snapshot.h"
#include "tracer/stacks/python_runtime.h"

/* The innermost `limit`, innermost first, for the caller to release. Their `host` counts the calls
 * of the interpreter's C loop, from the innermost. */
struct script_frames python_frames_read(struct address_space *space,
                                        const struct python_runtime *runtime, pid_t tid,
                                        size_t limit);

/* The later, the more a frame there says about the job. */
enum script_kind {
    SCRIPT_OF_PYTHON,
    SCRIPT_OF_PACKAGE,
    SCRIPT_OF_USER,
};

/* At most one: of the innermost `limit`, the first of the best kind. It reads far less. */
struct script_frames python_frames_choose(struct address_space *space,
                                          const struct python_runtime *runtime, pid_t tid,
                                          size_t limit, enum script_kind (*kind_of)(const char *));
