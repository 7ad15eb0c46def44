/* What lies above a library call: the frames of --call-depth, or the lines of Python. */
#pragma once

#include "common/format/capture_settings.h"
#include "tracer/library/call_sites.h"

struct code_point {
    struct code_module module; /* owned; a NULL path for generated code */
    uint64_t offset;
};

struct site_context {
    struct code_point points[CALL_DEPTH_MAX]; /* the call itself first */
    size_t count;
};

/* For a call that the thread is making, whose site has been divided `level` times so far. Says in
 * `row` whether and how to divide it again. */
struct site_context site_context_of(struct library_thread *thread, const struct caller *caller,
                                    unsigned level, struct site *row);
/* Only the call itself. */
struct site_context site_context_plain(struct library_thread *thread, const struct caller *caller);
