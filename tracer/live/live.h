/* What a tracer does for its rank besides recording: it answers the aggregator's questions. */
#pragma once

#include "tracer/live/last_look.h"
#include "tracer/recording/recording.h"

/* While a crash is being looked into, a tracer resumes no thread and only reads its mail. */
struct hold {
    int64_t limit_ns; /* --crash-timeout */
    int64_t deadline; /* 0 until a rank is known to have failed */
    bool is_halted;   /* this rank is to stay still until then */
    /* If this rank has failed; the thread only if it is known. */
    const struct process *failed_process;
    const struct lead_thread *failed_thread;
};

struct live {
    struct traced_rank *rank;
    struct recording *recording;
    struct hold hold;
    struct last_looks looks;
    bool watches_progress;
    int64_t kill_at; /* or 0 */
};

/* Lets mail end the tracer's wait for a stop. */
void live_begin(void);
/* Call it between stops. Costs next to nothing while there is no mail. */
void live_read_mail(struct live *live);
/* Only handles the messages that have come. */
void live_handle_mail(struct live *live);
