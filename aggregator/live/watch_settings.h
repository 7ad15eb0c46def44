/* What the user has asked the aggregator to do about hangs and crashes. */
#pragma once

#include <stddef.h>

struct watch_settings {
    double hang_timeout_s; /* or 0 */
    double crash_timeout_s;
    size_t max_cores;
};
