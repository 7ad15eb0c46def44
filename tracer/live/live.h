/* What a tracer does for its rank besides recording: it answers the aggregator's questions. These
 * are the hooks for tracer/follow/. */
#pragma once

#include "common/frame_encoder.h"
#include "common/trace_options.h"

struct tracer;

struct live {
    const struct trace_options *options;
    const struct stream_identity *identity;
};

/* Lets mail end the tracer's wait for a stop. */
void live_begin(void);
/* Call it between stops. Costs next to nothing while there is no mail. */
void live_read_mail(struct tracer *tracer);
