#include "tracer/crash/crash.h"

#include <sys/ptrace.h>

#include "tracer/crash/ending.h"
#include "tracer/crash/launcher_line.h"
#include "tracer/crash/stack_signs.h"
#include "tracer/inspect/program_kind.h"
#include "tracer/live/hold.h"
#include "tracer/threads/program.h"

static bool dumps_core(int signal)
{
    return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE ||
           signal == SIGILL || signal == SIGTRAP || signal == SIGSYS || signal == SIGQUIT ||
           signal == SIGXCPU || signal == SIGXFSZ;
}

static struct failure failure_of_signal(pid_t tid, const siginfo_t *info,
                                        const struct registers *registers)
{
    int signal = info->si_signo;
    bool is_fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
    if (!is_fault || info->si_code <= 0)
        return (struct failure){FAILURE_SIGNAL, signal, info->si_code <= 0 ? info->si_pid : 0};
    uint64_t address = (uint64_t)info->si_addr;
    bool overflowed = signal == SIGSEGV && stack_has_overflowed(tid, registers, address);
    return (struct failure){overflowed ? FAILURE_STACK_OVERFLOW : FAILURE_FAULT, signal, address};
}

static bool was_fault(const struct failure *failure)
{
    return failure->signal && failure->kind != FAILURE_SIGNAL;
}

static bool is_watching(const struct crash_watch *watch)
{
    return watch->is_wanted && watch->rank->app_has_started && watch->rank->pid &&
           !hold_is_over(&watch->live->hold);
}

static bool is_still_at(const struct thread *thread, struct stop stop)
{
    return stop_peek(thread->actor.tid, false).kind == stop.kind;
}

static bool report_and_stay(const struct crash_watch *watch, struct thread *thread,
                            const struct failure_point *point, bool is_culprit)
{
    struct stop stop = stop_peek(thread->actor.tid, false);
    ending_see_crash(watch->live, thread, point, is_culprit);
    if (is_watching(watch))
        hold_for_failure(watch->live, thread, point, is_culprit);
    return is_still_at(thread, stop);
}

/* MPI libraries and run-time systems catch a fault, print it, and only then let it kill. */
static bool follows_from(const struct failure_point *fatal, const struct thread *thread)
{
    const struct failure_point *handled = &thread->handled;
    if (!was_fault(&handled->failure) && handled->failure.signal != fatal->failure.signal)
        return false;
    /* A fault somewhere else is the handler's own, and the whole stack then shows both. */
    if (was_fault(&fatal->failure) &&
        registers_address(&fatal->registers) != registers_address(&handled->registers))
        return false;
    return stack_leads_back_to(thread->actor.tid, &fatal->registers, &handled->registers);
}

bool crash_watch_signal(const struct crash_watch *watch, struct thread *thread,
                        const siginfo_t *info, enum signal_effect effect,
                        const struct registers *registers)
{
    struct stop stop = {.kind = STOP_SIGNAL};
    bool is_sent = info->si_code <= 0 && info->si_pid != thread->actor.account->pid;
    if (!dumps_core(info->si_signo) || is_sent || effect == SIGNAL_RUNS_HANDLER)
        ending_see_signal(watch->live, thread, info, effect);
    if (!dumps_core(info->si_signo) || effect == SIGNAL_IS_IGNORED || !watch->rank->app_has_started)
        return is_still_at(thread, stop);
    struct failure_point point = {failure_of_signal(thread->actor.tid, info, registers),
                                  *registers};
    if (effect == SIGNAL_RUNS_HANDLER) {
        thread->handled = point;
        return is_still_at(thread, stop);
    }
    if (!process_stands_for_rank(watch->rank, thread->process))
        return true;
    return report_and_stay(watch, thread, follows_from(&point, thread) ? &thread->handled : &point,
                           true);
}

/* Some handlers of faults end in exit, and so does an MPI that has no launcher to tell. */
static bool watch_process_exit(const struct crash_watch *watch, struct thread *thread,
                               const struct registers *registers)
{
    pid_t tid = thread->actor.tid;
    uint64_t arguments[CALL_ARGUMENTS];
    registers_arguments(registers, arguments);
    bool has_failed = (uint8_t)arguments[0] != 0;
    bool after_fault = has_failed && was_fault(&thread->handled.failure) &&
                       stack_leads_back_to(tid, registers, &thread->handled.registers);
    bool in_mpi =
        has_failed && !after_fault && process_uses_mpi(tid) && stack_is_inside_mpi(tid, registers);
    bool is_held = watch->live->hold.deadline && is_watching(watch);
    bool is_rank =
        (after_fault || in_mpi || is_held) && process_stands_for_rank(watch->rank, thread->process);
    if (is_rank && after_fault)
        return report_and_stay(watch, thread, &thread->handled, true);
    if (is_rank && in_mpi)
        return report_and_stay(watch, thread,
                               &(struct failure_point){{.kind = FAILURE_IN_MPI}, *registers}, true);
    struct stop stop = stop_peek(tid, false);
    ending_see_exit(watch->live, thread, registers);
    /* Another rank has failed, and the launcher must hear of that one first. */
    if (is_rank)
        hold_stay(watch->live);
    return is_still_at(thread, stop);
}

bool crash_watch_call(const struct crash_watch *watch, struct thread *thread,
                      const struct registers *registers)
{
    enum launcher_request request = launcher_line_read(&thread->actor);
    struct process *process = thread->process;
    if (request == REQUEST_INIT && process_uses_mpi(thread->actor.tid))
        process->runs_mpi = process->has_started_mpi = process->is_under_mpi = true;
    if (request == REQUEST_FINALIZE)
        process->runs_mpi = false;
    if (request == REQUEST_SPAWN) {
        const struct actor *actor = &thread->actor;
        struct record record = account_record(actor->account, RECORD_UNSEEN, actor->tid, 0);
        record.unseen.cause = UNSEEN_SPAWN;
        journal_add(watch->rank->observer->journal, &record);
    }
    if (request >= REQUEST_ABORT)
        return report_and_stay(watch, thread,
                               &(struct failure_point){{.kind = FAILURE_IN_MPI}, *registers},
                               request == REQUEST_ABORT);
    return thread->actor.raw.number != SYSCALL_exit_group ||
           watch_process_exit(watch, thread, registers);
}

void crash_watch_exit(const struct crash_watch *watch, struct thread *thread)
{
    unsigned long wait_status = 0;
    ptrace(PTRACE_GETEVENTMSG, thread->actor.tid, NULL, &wait_status);
    ending_see_death(watch->live, thread, (int)wait_status);
    /* With --uncaptured off, exit_group has not stopped. */
    struct registers registers;
    if (thread->process && thread->actor.raw.number != SYSCALL_exit_group &&
        registers_get(thread->actor.tid, &registers) &&
        registers_number(&registers) == SYSCALL_exit_group)
        watch_process_exit(watch, thread, &registers);
}
