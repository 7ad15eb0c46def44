/* How many processes the kernel has killed for want of memory. */
#pragma once

#include <stdint.h>

struct memory_kills { /* each may be UNKNOWN */
    int64_t on_host;
    int64_t in_group; /* our control group, which the rank starts in */
};

struct memory_kills memory_kills_read(void);
