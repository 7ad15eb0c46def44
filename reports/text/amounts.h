/* Numbers as people read them. Each phrase lasts to the end of the expression that made it. */
#pragma once

#include <stdint.h>

struct phrase {
    char text[64];
};

/* "1 rank", "12,000 ranks". */
struct phrase counted(uint64_t count, const char *one, const char *many);
/* "12,000". */
struct phrase grouped(uint64_t count);
/* "24 bytes", "1.5 MiB". */
struct phrase sized(uint64_t bytes);
/* "4 KiB" if that is all of it, else "47,001 bytes". */
struct phrase sized_exactly(uint64_t bytes);
/* "12.0 us", "1.50 s". */
struct phrase lasting(uint64_t ns);
/* ISO 8601, in UTC: output must not depend on where it is made. */
struct phrase dated(int64_t wall_ns);

/* The largest binary unit that is no more than `bytes`. Its size goes in *unit. */
const char *byte_unit(double bytes, double *unit);
