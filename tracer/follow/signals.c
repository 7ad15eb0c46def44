/* Signals on their way to a thread. The tracer sees each one first. */
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "tracer/follow/reentry.h"
#include "tracer/follow/tracer.h"
#include "tracer/inspect/process_status.h"

static void record_signal(struct tracer *tracer, const struct thread *thread, const siginfo_t *info)
{
    struct record record = account_record(thread->actor.account, RECORD_SIGNAL, thread->actor.tid,
                                          tracer->recording.now);
    record.signal.number = info->si_signo;
    record.signal.code = info->si_code;
    journal_add(tracer->recording.journal, &record);
}

/* Returns true if it changed `registers`. */
static bool interrupt_suspended_call(struct tracer *tracer, struct thread *thread,
                                     struct registers *registers, enum signal_effect effect)
{
    const struct resumption *resumption = &thread->resumption;
    if (effect == SIGNAL_IS_IGNORED || effect == SIGNAL_KILLS ||
        (effect == SIGNAL_STOPS && !resumption->is_ours))
        return false;
    /* The thread may be on its way back into the call: the signal must still find it inside. */
    registers_return_to(registers, &resumption->at_exit);
    fast_thread_keep_ring(&thread->fast, registers);
    int64_t result = registers_result(&resumption->at_exit);
    if (result == -ERESTARTSYS && thread->actor.call.is_open && thread->actor.call.is_logged)
        thread->state = THREAD_ENTERING_HANDLER; /* only its frame shows if it has SA_RESTART */
    else
        call_finish(tracer, thread,
                    resumption->is_ours || result == -ERESTARTNOINTR ? result : -EINTR);
    return true;
}

void on_signal(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct registers registers;
    siginfo_t info;
    if (!registers_get(stop->tid, &registers) ||
        ptrace(PTRACE_GETSIGINFO, stop->tid, NULL, &info) != 0)
        return;
    reentry_recall_signal(thread, &info);
    bool is_fault = (stop->signal == SIGSEGV || stop->signal == SIGBUS) && info.si_code > 0;
    if (is_fault && (uint64_t)info.si_addr != registers_address(&registers) &&
        fast_thread_skip_recorder(&thread->fast, &registers)) {
        registers_set(stop->tid, &registers);
        thread_resume(tracer, thread, 0);
        return;
    }
    bool is_ours = is_fault &&
                   registers_address(&registers) - RECORDER_ADDRESS < RECORDER_CODE_SIZE &&
                   thread->fast.reader;

    struct signal_state signals = signal_state_read(stop->tid);
    enum signal_effect effect =
        is_ours ? SIGNAL_IS_IGNORED : signal_state_effect(&signals, stop->signal);
    if (effect == SIGNAL_IS_IGNORED)
        thread->process->disturbed_at = tracer->recording.now;

    bool stays = effect != SIGNAL_KILLS && reentry_is_needed(thread, &registers);
    if (stays && effect == SIGNAL_RUNS_HANDLER) {
        reentry_begin(tracer, thread, &info);
        return;
    }
    enum recorder_stage where =
        stays ? IN_APP : fast_thread_return_to_app(&thread->fast, &registers);
    if (where == AFTER_CALL)
        call_returned(tracer, thread, &registers);
    else if (is_ours)
        fast_thread_distrust_ring(&thread->fast, &registers);
    bool changed = where != IN_APP;
    if (thread->state == THREAD_SUSPENDED)
        changed |= interrupt_suspended_call(tracer, thread, &registers, effect);
    if (changed)
        registers_set(stop->tid, &registers);
    if (!is_ours)
        record_signal(tracer, thread, &info);
    /* When a batch job is cancelled, srun has SIGKILL follow Slurm's SIGTERM within moments. */
    if (stop->signal == SIGTERM && effect == SIGNAL_KILLS && tracer->rank.processes.count == 1)
        lockstep_begin(&tracer->recording);
    if (crash_watch_signal(&tracer->crash_watch, thread, &info, effect, &registers))
        thread_resume(tracer, thread, is_ours ? 0 : stop->signal);
}

bool on_handler_entry(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct registers registers;
    if (stop->kind == STOP_EXITING || stop->kind == STOP_DEATH || stop->kind == STOP_EXEC ||
        !registers_get(stop->tid, &registers))
        return false;
    bool arrived = stop->kind == STOP_SIGNAL && stop->signal == SIGTRAP;
    bool restarts = !arrived || handler_will_restart_call(stop->tid, &registers);
    call_finish(tracer, thread, restarts ? -ERESTARTSYS : -EINTR);
    if (arrived)
        thread_resume(tracer, thread, 0);
    return arrived;
}
