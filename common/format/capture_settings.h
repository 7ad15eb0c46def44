/* What the user has asked a run to record. */
#pragma once

#include <stdbool.h>

enum {
    CALL_DEPTH_MAX = 16
};

struct capture_settings { /* the strings are borrowed, and NULL if not given */
    const char *filter, *filter_file, *path_filter;
    const char *logged_functions, *counted_functions; /* --calls, --count-calls */
    bool sockets, count_uncaptured, fast_path, io_sites;
    long call_depth; /* 0 is as 1 */
};
