/* What a tracer does for its rank besides recording: it answers the aggregator's questions. These
 * are the hooks for tracer/follow/. */
#pragma once

#include "common/format/frame_encoder.h"
#include "common/launch/trace_options.h"

struct tracer;

struct hold {
    int64_t deadline; /* 0 until a rank is known to have failed */
    bool is_halted;   /* this rank is to stay still until then */
    /* If this rank has failed; the thread only if it is known. */
    const struct process *failed_process;
    const struct lead_thread *failed_thread;
};

struct live {
    const struct trace_options *options;
    const struct stream_identity *identity;
    struct hold hold;
};

/* Lets mail end the tracer's wait for a stop. */
void live_begin(void);
/* Call it between stops. Costs next to nothing while there is no mail. */
void live_read_mail(struct tracer *tracer);
