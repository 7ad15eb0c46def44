#include "tracer/follow/reentry.h"

#include <signal.h>
#include <sys/ptrace.h>

#include "tracer/inspect/process_status.h"

bool reentry_is_needed(const struct thread *thread, const struct registers *registers)
{
    const struct resumption *resumption = &thread->resumption;
    if (!RESTARTS_ARE_HIDDEN)
        return false;
    if (thread->state != THREAD_SUSPENDED)
        return fast_thread_is_at_call(&thread->fast, registers);
    /* The kernel knows of the interruption only until it has found no handler to run. */
    uint64_t call = registers_address(&resumption->at_exit) - SYSCALL_INSTRUCTION_SIZE;
    return !resumption->is_ours &&
           (resumption->resumes > 1 || registers_address(registers) != call);
}

#define ALL_SIGNALS (~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)))

static uint64_t blocked_signals(pid_t tid)
{
    uint64_t signals = 0;
    ptrace(PTRACE_GETSIGMASK, tid, sizeof signals, &signals);
    return signals;
}

static void block_signals(pid_t tid, uint64_t signals)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof signals, &signals);
}

/* The kernel queues a signal again if it finds it blocked after the stop. Before Linux 5.1, it then
 * replaces our mask with the one that a call such as ppoll had put aside. */
void reentry_begin(struct tracer *tracer, struct thread *thread, int signal)
{
    uint64_t blocked = blocked_signals(thread->actor.tid);
    if (thread->reentry.stage == REENTRY_NONE || blocked != ALL_SIGNALS)
        thread->reentry = (struct reentry){REENTRY_AWAITS_ENTRY, blocked};
    block_signals(thread->actor.tid, ALL_SIGNALS);
    thread_resume(tracer, thread, signal);
}

void reentry_continue(struct tracer *tracer, struct thread *thread, struct registers *registers)
{
    pid_t tid = thread->actor.tid;
    if (thread->reentry.stage == REENTRY_AWAITS_ENTRY) {
        if (blocked_signals(tid) == ALL_SIGNALS)
            block_signals(tid, thread->reentry.blocked);
        thread->reentry.stage = REENTRY_AWAITS_EXIT;
        if (thread->fast.reader && thread->fast.space->is_being_vacated)
            ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
        return;
    }
    thread->reentry.stage = REENTRY_NONE;
    if (fast_thread_return_to_app(&thread->fast, registers) == AFTER_CALL)
        call_returned(tracer, thread, registers);
    registers_set(tid, registers);
}
