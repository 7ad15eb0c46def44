/* Waits for stops, and keeps records flowing while there are none. */
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/time.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/fast/thread_ring.h"
#include "tracer/follow/reentry.h"
#include "tracer/follow/tracer.h"
#include "tracer/live/progress.h"

#define TICK_NS (250 * MILLISECOND_NS)
#define LONG_STOP_NS 30000
#define LONG_CALL_NS (100 * MILLISECOND_NS)

enum {
    TICKS_BETWEEN_COUNTS = 4,
    STOPS_BETWEEN_SWEEPS = 8,
    FINDS_BEFORE_SWEEP = 32,
};

static volatile sig_atomic_t tick_is_due;

static void on_alarm(int signal)
{
    (void)signal;
    tick_is_due = true;
}

static void set_ticks(int64_t period_ns)
{
    /* Without SA_RESTART, so that it ends the wait. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    struct timeval period = {.tv_usec = period_ns / 1000};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

void thread_resume(struct tracer *tracer, struct thread *thread, int signal)
{
    enum __ptrace_request request = PTRACE_CONT;
    thread->is_job_stopped = false;
    if (thread->state == THREAD_IN_CALL)
        request = PTRACE_SYSCALL;
    else if (thread->state == THREAD_ENTERING_HANDLER)
        request = PTRACE_SINGLESTEP;
    thread->fast.is_watched = request != PTRACE_CONT || thread->state == THREAD_EXITING;
    if (thread->reentry.stage != REENTRY_NONE)
        request = PTRACE_SYSCALL;
    thread->resumption.resumes += thread->state == THREAD_SUSPENDED;
    if (tracer->recording.lockstep_until)
        lockstep_store(&tracer->recording);
    fast_thread_force_stop(&thread->fast,
                           thread->state == THREAD_SUSPENDED || tracer->recording.lockstep_until);
    fast_path_refresh_hints(tracer->rank.fast_path);
    stop_finder_expect(&tracer->finder, thread->actor.tid);
    tracer->resumed_at = monotonic_ns();
    /* This fails only if the thread has been killed, which the loop hears of next. */
    ptrace(request, thread->actor.tid, NULL, (void *)(intptr_t)signal);
}

static void on_job_control(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    (void)tracer;
    thread->is_job_stopped = true;
    ptrace(PTRACE_LISTEN, stop->tid, NULL, NULL);
}

static void on_interrupt(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct registers registers;
    if (thread->fast.reader && thread->fast.space->is_being_vacated &&
        registers_get(stop->tid, &registers)) {
        if (reentry_is_needed(thread, &registers)) {
            reentry_begin(tracer, thread, NULL);
            return;
        }
        if (fast_thread_return_to_app(&thread->fast, &registers) == AFTER_CALL)
            call_returned(tracer, thread, &registers);
        thread_ring_reset(&thread->fast, &registers);
        registers_set(stop->tid, &registers);
    }
    thread_resume(tracer, thread, 0);
}

static stop_handler *const handlers[] = {
    [STOP_CALL_ENTRY] = on_call_entry,
    [STOP_CALL_EXIT] = on_call_exit,
    [STOP_SIGNAL] = on_signal,
    [STOP_JOB_CONTROL] = on_job_control,
    [STOP_INTERRUPT] = on_interrupt,
    [STOP_BIRTH] = on_birth,
    [STOP_EXEC] = on_exec,
    [STOP_EXITING] = on_exiting,
    [STOP_DEATH] = on_death,
};

/* So that a replay need not take our time for the job's computing. */
static void note_long_stop(struct tracer *tracer, pid_t tid, int64_t duration)
{
    const struct thread *thread = duration >= LONG_STOP_NS ? thread_find(&tracer->rank, tid) : NULL;
    if (!thread || !thread->actor.account)
        return;
    struct record record =
        account_record(thread->actor.account, RECORD_HELD, tid, tracer->recording.now);
    record.held.duration = duration;
    journal_add(tracer->recording.journal, &record);
}

static void dispatch(struct tracer *tracer, const struct stop *stop)
{
    if (stop->kind == STOP_NONE || stop->kind == STOP_NO_THREADS)
        return;
    int64_t seen_at = monotonic_ns();
    recording_drain(&tracer->recording);
    urings_look_around(tracer->rank.observer, tracer->recording.now, true);
    struct thread *thread = thread_find(&tracer->rank, stop->tid);
    if (!thread)
        thread = thread_create(&tracer->rank, stop->tid);
    bool is_dying = stop->kind == STOP_EXITING || stop->kind == STOP_DEATH;
    if (thread->state == THREAD_UNCLAIMED && !is_dying) {
        thread->first_stop = *stop;
        stop_consume(stop);
    } else if (thread->state == THREAD_NEW && !is_dying && stop->kind != STOP_EXEC) {
        on_first_stop(tracer, thread, stop);
    } else if (thread->state != THREAD_ENTERING_HANDLER ||
               !on_handler_entry(tracer, thread, stop)) {
        handlers[stop->kind](tracer, thread, stop);
    }
    if (!is_dying)
        note_long_stop(tracer, stop->tid, tracer->resumed_at - seen_at);
}

/* The kernel always reports the same thread first, so a busy one could starve the others. */
static void sweep(struct tracer *tracer)
{
    pid_t *tids = NULL;
    size_t count = 0;
    FOR_EACH_THREAD (thread, &tracer->rank)
        ARRAY_APPEND(tids, count, thread->actor.tid);
    for (size_t i = 0; i < count; i++) {
        struct stop stop = stop_peek(tids[i], false);
        dispatch(tracer, &stop);
    }
    free(tids);
}

static void tick(struct tracer *tracer, bool with_counts)
{
    recording_drain(&tracer->recording);
    urings_look_around(tracer->rank.observer, tracer->recording.now, false);
    FOR_EACH_PROCESS (process, &tracer->rank)
        mapped_files_look(tracer->rank.observer, &process->account, tracer->recording.now);
    fast_path_refresh_hints(tracer->rank.fast_path);
    birth_adopt_orphans(tracer);
    progress_report(&tracer->live);
    if (with_counts)
        recording_report_counts(&tracer->recording);
    journal_begin_calls_before(tracer->recording.journal, tracer->recording.now - LONG_CALL_NS);
    outlet_flush(tracer->recording.outlet);
}

void tracer_run(struct tracer *tracer)
{
    tracer->recording.now = monotonic_ns();
    struct thread *first = thread_create(&tracer->rank, tracer->rank.pid);
    thread_adopt(&tracer->rank, first, tracer->recording.now);
    first->state = THREAD_RUNNING;
    set_ticks(TICK_NS);
    live_begin();

    unsigned ticks = 0;
    size_t stops_since_sweep = 0;

    for (struct stop stop;
         (stop = next_stop(&tracer->finder, tracer->rank.threads.count)).kind != STOP_NO_THREADS;) {
        dispatch(tracer, &stop);
        size_t thread_count = tracer->rank.threads.count;
        if ((thread_count > 1 && ++stops_since_sweep > thread_count + STOPS_BETWEEN_SWEEPS) ||
            tracer->finder.finds > FINDS_BEFORE_SWEEP) {
            stops_since_sweep = tracer->finder.finds = 0;
            sweep(tracer);
        }
        live_read_mail(&tracer->live);
        if (tick_is_due) {
            tick_is_due = false;
            tick(tracer, ++ticks % TICKS_BETWEEN_COUNTS == 0);
        }
    }
    set_ticks(0);
    outlet_end(tracer->recording.outlet, monotonic_ns());
    int_map_clear(&tracer->rank.threads, NULL);
    int_map_clear(&tracer->rank.processes, NULL);
}
