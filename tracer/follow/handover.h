/* Gives each rank that a launcher starts inside the job a tracer of its own, as if it had been
 * wrapped. That happens as it enters exec, so the new tracer sees its program from the start. A
 * file system's server gets one too: see tracer/inspect/own_files.h.
 *
 * Its filter makes calls fail while nobody traces it. So it waits for the new tracer in the one
 * call that every filter lets pass, with every signal blocked, and then makes its exec again. */
#pragma once

#include "common/launch/settings.h"
#include "tracer/threads/launches.h"

#define HANDOVER_OPTION "--handover"

struct handover {
    pid_t pid;
    struct rank_identity inner;
    bool is_helper; /* of our own rank, which `inner` then is */
    char claimed_job_id[JOB_ID_SIZE];
    struct registers registers; /* to go on with */
    uint64_t blocked_signals;
};

/* What new tracers are started with. */
struct successors {
    char *const *options; /* our own, as they were given */
    const char *claimed_job_id;
};

enum handover_outcome {
    IS_NO_RANK,
    HANDED_OVER,    /* the thread is destroyed */
    EXEC_CANCELLED, /* no tracer could take it; it will make the call again, as after inject_call */
};

/* For a thread that is stopped entering exec. */
enum handover_outcome handover_offer(struct traced_rank *rank, const struct successors *successors,
                                     struct thread *thread, struct registers *registers,
                                     int64_t time);
/* In the new tracer. Returns false, having told the old one, if it cannot take the process. */
bool handover_accept(int channel, struct handover *handover);
