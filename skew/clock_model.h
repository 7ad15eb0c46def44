/* Maps each host's monotonic clock to that of rank 0's host. */
#pragma once

#include <stdbool.h>

#include "common/format/clock_sample.h"

struct clock_model;
struct host_clock;

/* `samples` may be empty. The reference is rank 0's host, with RECORD_SENDER's wall offset. */
struct clock_model *clock_model_create(const char *reference_host, int64_t reference_wall_offset,
                                       const struct clock_sample *samples, size_t count);
/* Accepts NULL. */
void clock_model_destroy(struct clock_model *model);

/* The clock of a host that traced from `first` to `last` on its own monotonic clock, owned by the
 * model. Adding a host again widens its interval. One without samples is placed by its wall clock.
 */
const struct host_clock *clock_model_add_host(struct clock_model *model, const char *host,
                                              int64_t wall_offset, int64_t first, int64_t last);

/* Never decreases as `time` grows. Cheap enough for every event. */
int64_t host_clock_correct(const struct host_clock *clock, int64_t time);
/* False if it was placed by its wall clock alone. */
bool host_clock_is_measured(const struct host_clock *clock);

/* A host's clock minus the reference's, as it stood when the host began to trace. */
struct clock_estimate {
    const char *host; /* owned by the model */
    int64_t monotonic_offset, wall_offset;
    double drift; /* the offset's mean change, in seconds a second */
    /* In ns: bounds the error of the offset and of every corrected time that the host traced.
     * Infinite if the host has no samples. */
    double error;
};

/* The reference comes first, then the hosts that were added or sampled, by name. */
size_t clock_model_host_count(const struct clock_model *model);
struct clock_estimate clock_model_estimate(const struct clock_model *model, size_t index);
