#include "tracer/live/hold.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tracer/inspect/process_status.h"
#include "tracer/live/sample.h"
#include "tracer/threads/pause.h"

/* For the aggregator's first word. It may be starting still, or it may be dead. */
#define PATIENCE_NS (5 * SECOND_NS)

bool hold_is_over(const struct hold *hold)
{
    return hold->deadline && monotonic_ns() >= hold->deadline;
}

void hold_set_time(struct hold *hold, int64_t milliseconds)
{
    if (!hold_is_over(hold))
        hold->deadline = monotonic_ns() + milliseconds * MILLISECOND_NS;
}

/* Such a signal waits for a stopped thread, and stops any other. */
static bool is_told_to_end(const struct live *live)
{
    const uint64_t endings =
        SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGKILL);
    FOR_EACH_THREAD (thread, live->rank) {
        struct stop stop = stop_peek(thread->actor.tid, false);
        if (stop.kind == STOP_SIGNAL && SIGNAL_BIT(stop.signal) & endings)
            return true;
    }
    return signal_state_read(live->rank->pid).deliverable & endings;
}

void hold_stay(struct live *live)
{
    struct hold *hold = &live->hold;
    if (!hold->deadline)
        hold->deadline =
            monotonic_ns() + (hold->limit_ns < PATIENCE_NS ? hold->limit_ns : PATIENCE_NS);
    /* Some launchers kill the tracers along with the job. */
    recording_report_counts(live->recording);
    recording_flush(live->recording);

    struct pause pause = {0};
    do {
        live_handle_mail(live);
        if (is_told_to_end(live))
            hold_set_time(hold, 0);
        pause.deadline = hold->deadline;
    } while (pause_wait(&pause));
    pause_end(&pause);
    hold->is_halted = false;
}

void hold_for_failure(struct live *live, const struct thread *thread,
                      const struct failure_point *point, bool is_culprit)
{
    const struct failure *failure = &point->failure;
    struct lead_thread lead = {thread, point->registers, failure->signal};
    struct hold *hold = &live->hold;
    hold->failed_process = thread->process;
    hold->failed_thread = is_culprit ? &lead : NULL;
    int64_t time = live->recording->now;

    /* A process that is dying does nothing more. MPI's own threads merely wait. */
    if (failure->signal)
        process_request_stop(live->rank, thread->process, true);
    struct text snapshot =
        sample_process(live->rank, thread->process,
                       SNAPSHOT_STACK | SNAPSHOT_LIKELY_VARIABLES | SNAPSHOT_QUEUES |
                           (is_culprit ? 0 : SNAPSHOT_ALL_THREADS),
                       hold->failed_thread);
    sender_post(live->recording->sender,
                &(struct message){MESSAGE_FAILED,
                                  {failure->kind, failure->signal, (int64_t)failure->detail, time},
                                  snapshot});
    free((char *)snapshot.data);
    process_request_stop(live->rank, thread->process, false);
    hold_stay(live);
    hold->failed_process = NULL;
    hold->failed_thread = NULL;
}
