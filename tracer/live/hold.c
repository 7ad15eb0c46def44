#include "tracer/live/hold.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tracer/live/mail.h"
#include "tracer/live/pause.h"
#include "tracer/live/program.h"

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

void hold_stop_threads(struct tracer *tracer, const struct process *process, bool blocked_too)
{
    struct thread **threads = process_threads(tracer, process);
    for (size_t i = 0; threads[i]; i++)
        if (blocked_too || thread_view_of_blocked(threads[i]->actor.tid,
                                                  &(struct thread_view){0}) == THREAD_IS_RUNNING)
            thread_request_stop(threads[i]);
    free(threads);
}

/* Such a signal waits for a stopped thread, and stops any other. */
static bool is_told_to_end(const struct tracer *tracer)
{
    const uint64_t endings =
        SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGKILL);
    size_t cursor = 0;
    for (const struct thread *thread; (thread = int_map_next(&tracer->threads, &cursor));) {
        struct stop stop = stop_peek(thread->actor.tid, false);
        if (stop.kind == STOP_SIGNAL && SIGNAL_BIT(stop.signal) & endings)
            return true;
    }
    return signal_state_read(tracer->rank_pid).deliverable & endings;
}

void hold_stay(struct tracer *tracer)
{
    struct hold *hold = &tracer->live.hold;
    int64_t limit = (int64_t)(tracer->live.options->crash_timeout_s * SECOND_NS);
    if (!hold->deadline)
        hold->deadline = monotonic_ns() + (limit < PATIENCE_NS ? limit : PATIENCE_NS);
    /* Some launchers kill the tracers along with the job. */
    tracer_report_counts(tracer);
    journal_begin_calls_before(tracer->journal, INT64_MAX);
    outlet_flush(tracer->outlet);

    struct pause pause = {0};
    do {
        mail_handle(tracer);
        if (is_told_to_end(tracer))
            hold_set_time(hold, 0);
        pause.deadline = hold->deadline;
    } while (pause_wait(&pause));
    pause_end(&pause);
    hold->is_halted = false;
}
