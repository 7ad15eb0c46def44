#include "tracer/follow/reentry.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "tracer/inspect/process_status.h"

#define ALL_SIGNALS (~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP)))

enum {
    FIRST_QUEUED_SIGNAL = 32 /* of those before it, two that wait become one */
};

bool reentry_is_needed(const struct thread *thread, const struct registers *registers)
{
    if (!RESTARTS_ARE_HIDDEN)
        return false;
    if (thread->state != THREAD_SUSPENDED)
        return registers_may_be_rewound(registers) &&
               fast_thread_is_at_call(&thread->fast, registers);
    /* The kernel knows of the interruption only until it has found no handler to run. */
    const struct resumption *resumption = &thread->resumption;
    uint64_t call = registers_address(&resumption->at_exit) - SYSCALL_INSTRUCTION_SIZE;
    return !resumption->is_ours &&
           (resumption->resumes > 1 || registers_address(registers) != call);
}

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

static bool take_held(struct reentry *reentry, int number, siginfo_t *signal)
{
    for (size_t i = 0; i < reentry->held_count; i++) {
        if (reentry->held[i].si_signo == number) {
            *signal = reentry->held[i];
            memmove(&reentry->held[i], &reentry->held[i + 1],
                    (--reentry->held_count - i) * sizeof *signal);
            return true;
        }
    }
    return false;
}

/* The kernel would queue it again for the whole process, and another thread could take it. */
static void hold_back(struct thread *thread, const siginfo_t *signal)
{
    struct reentry *reentry = &thread->reentry;
    if (signal->si_signo < FIRST_QUEUED_SIGNAL)
        take_held(reentry, signal->si_signo, &(siginfo_t){0});
    ARRAY_APPEND(reentry->held, reentry->held_count, *signal);
    syscall(SYS_tgkill, thread->actor.account->pid, thread->actor.tid, signal->si_signo);
}

void reentry_recall_signal(struct thread *thread, siginfo_t *signal)
{
    /* From another PID namespace, we have no pid. */
    if (thread->reentry.held_count && signal->si_code == SI_TKILL &&
        (signal->si_pid == getpid() || signal->si_pid == 0) &&
        take_held(&thread->reentry, signal->si_signo, signal))
        ptrace(PTRACE_SETSIGINFO, thread->actor.tid, NULL, signal);
}

/* Before Linux 5.1, the kernel replaces our mask with the one that a call such as ppoll had put
 * aside, and we may come here twice. */
void reentry_begin(struct tracer *tracer, struct thread *thread, const siginfo_t *signal)
{
    struct reentry *reentry = &thread->reentry;
    uint64_t blocked = blocked_signals(thread->actor.tid);
    if (reentry->stage == REENTRY_NONE || blocked != ALL_SIGNALS)
        reentry->blocked = blocked;
    reentry->stage = REENTRY_AWAITS_ENTRY;
    block_signals(thread->actor.tid, ALL_SIGNALS);
    if (signal)
        hold_back(thread, signal);
    thread_resume(tracer, thread, 0);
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
