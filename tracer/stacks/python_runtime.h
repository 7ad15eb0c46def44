/* Finds CPython in a process, by the symbols that even a stripped build exports. */
#pragma once

#include "tracer/shared/python_layout.h"
#include "tracer/stacks/address_space.h"

struct python_runtime {
    const struct loaded_module *module;  /* NULL if the process has no Python */
    struct python_layout layout;         /* all zeros for a version that we do not know */
    uint64_t state;                      /* _PyRuntime */
    uint64_t loop_start, loop_end;       /* the C function that runs frames */
    uint64_t is_initialized, own_thread; /* functions that any thread may call at any time */
};

struct python_runtime python_runtime_find(struct address_space *space);
