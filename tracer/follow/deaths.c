/* Threads and processes that end. The launcher cannot see a rank's death until we reap it. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "tracer/follow/tracer.h"
#include "tracer/inspect/process_status.h"

#define KILLED_RANK_DELAY_NS (30 * MILLISECOND_NS)

void on_exiting(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct process *process = thread->process;
    bool may_be_last = process && (stop->tid == process->account.pid || process->has_lost_leader);
    int64_t peak = may_be_last ? process_peak_bytes(stop->tid) : UNKNOWN;
    if (may_be_last) {
        process->has_lost_leader = true;
        process_read_storage(process, stop->tid);
        observer_look_last(tracer->rank.observer, &thread->actor, tracer->recording.now);
    }
    if (process && peak > process->peak_bytes)
        process->peak_bytes = peak;
    crash_watch_exit(&tracer->crash_watch, thread);
    birth_claim_for_dying(tracer, thread);
    thread->state = THREAD_EXITING;
    thread_resume(tracer, thread, 0);
}

/* The others' last looks take about as long as ours did. */
static long delay_ns(const struct tracer *tracer)
{
    int64_t delay = KILLED_RANK_DELAY_NS + 3 * tracer->live.looks.capture_ns;
    return delay < SECOND_NS / 2 ? delay : SECOND_NS / 2;
}

static void end_rank(struct tracer *tracer, int wait_status)
{
    bool is_last = tracer->rank.threads.count == 0;
    if (is_last) {
        outlet_end(tracer->recording.outlet, tracer->recording.now);
    } else {
        journal_begin_calls_before(tracer->recording.journal, INT64_MAX);
        recording_report_counts(&tracer->recording);
        outlet_flush_before_exit(tracer->recording.outlet);
    }
    sender_delay_exit(tracer->recording.sender, wait_status, is_last);
    tracer->rank.pid = 0;
    /* The launcher waits for whoever holds its pipes, and a daemon may keep us for long. */
    int nothing =
        is_last && !WIFSIGNALED(wait_status) ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDERR_FILENO);
        close(nothing);
    }
    /* Hydra adds the status of a rank that it has killed to the job's if it can reap that rank
     * while any pipe is open. Untraced they close first, so give the other tracers a moment. */
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL)
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = delay_ns(tracer)}, NULL);
}

void on_death(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct process *process = thread->process;
    thread_destroy(&tracer->rank, thread);
    if (process && process->thread_count == 0)
        process_end(&tracer->rank, process, stop->wait_status, tracer->recording.now);
    if (stop->tid == tracer->rank.pid)
        end_rank(tracer, stop->wait_status);
    stop_consume(stop);
}
