/* Round trips from rank 0's host to another, kept in records/ for the clock model. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    HOST_NAME_SIZE = 65
};

struct clock_sample { /* monotonic ns */
    char host[HOST_NAME_SIZE];
    char reference_host[HOST_NAME_SIZE]; /* rank 0's */
    int64_t sent;                        /* on the reference host's clock */
    int64_t remote;                      /* on `host`'s clock, between the other two */
    int64_t received;                    /* on the reference host's clock */
    int64_t wall_offset;                 /* wall clock minus monotonic on `host` */
    int64_t reference_wall_offset;
};

/* Adds to records/SOURCE.clock. Each writer uses its own source name. Returns 0 or -1. */
int clock_samples_append(const char *run_directory, const char *source,
                         const struct clock_sample *samples, size_t count, struct error *error);

/* Hears of `size` bytes that hold no sample. A `size` of 0 means that the file cannot be read. */
typedef void clock_damage_visitor(void *context, const char *path, size_t offset, size_t size);

/* The intact samples of all sources, for the caller to free. NULL if there are none. `visit` may
 * be NULL. */
struct clock_sample *clock_samples_load(const char *run_directory, size_t *count,
                                        clock_damage_visitor *visit, void *context);
