/* Work in numbered parts, on all the cores that this process was given. What comes of it does not
 * depend on how many those are, since the parts' products are taken in order. */
#pragma once

#include <stddef.h>

#include "common/base/progress.h"

struct parallel_work {
    size_t parts;
    /* Runs on any thread, beside others. Only the caller's own thread gets the real `progress`. */
    void *(*produce)(void *context, size_t part, struct progress_sink progress);
    /* Runs for one part at a time, in order. Only a few products for each core wait for it. */
    void (*consume)(void *context, void *product);
    void *context;
    struct progress_sink progress;
};

size_t parallel_cores(void);
void parallel_run(const struct parallel_work *work);
