/* Waits for the next stop, at a cost that does not grow with the number of threads. */
#pragma once

#include <stddef.h>

#include "tracer/inspect/stop.h"

enum {
    EXPECTED_THREADS = 4
};

struct stop_finder { /* all zeros at first */
    bool hears_signals;
    pid_t expected[EXPECTED_THREADS];
    size_t stops_until_search;
    bool may_have_more; /* the last search found a stop */
    size_t finds;       /* of stops that were waiting: after many, asking each thread is quicker */
};

/* The thread has just been resumed or born, so it is likely to stop next. */
void stop_finder_expect(struct stop_finder *finder, pid_t tid);
/* May give STOP_NONE, and does if a signal's handler has run. */
struct stop next_stop(struct stop_finder *finder, size_t thread_count);
