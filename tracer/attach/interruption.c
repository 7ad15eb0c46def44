#include "tracer/attach/interruption.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "filters/syscall.h"
#include "tracer/events/remainder.h"
#include "tracer/inspect/process_status.h"

enum {
    CALL_STOP = SIGTRAP | 0x80
};

static bool is_event_stop(int status)
{
    return status >> 16;
}

bool interruption_begin(struct interruption *interruption, pid_t tid)
{
    *interruption = (struct interruption){.tid = tid};
    if (ptrace(PTRACE_SEIZE, tid, NULL, (void *)PTRACE_O_TRACESYSGOOD) != 0)
        return false;
    int status;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    if (waitpid(tid, &status, __WALL) < 0 || !WIFSTOPPED(status) ||
        !registers_get(tid, &interruption->registers)) {
        errno = ESRCH;
        return false;
    }
    registers_see_call(&interruption->registers);
    interruption->signal = is_event_stop(status) ? 0 : WSTOPSIG(status);
    return true;
}

bool interruption_found_waiting(const struct interruption *interruption)
{
    return registers_number(&interruption->registers) >= 0 &&
           result_is_wake_up(registers_result(&interruption->registers));
}

/* Never at a call's entry: detaching marks a signal as pending, which would cut that call. */
static bool let_go(struct interruption *interruption)
{
    registers_set(interruption->tid, &interruption->registers);
    ptrace(PTRACE_DETACH, interruption->tid, NULL, (void *)(intptr_t)interruption->signal);
    return true;
}

/* Whether a signal is due that would have ended the call without us too. */
static bool has_real_signal(const struct interruption *interruption)
{
    struct signal_state signals = signal_state_read(interruption->tid);
    return (signals.deliverable & ~signals.ignored) ||
           (interruption->signal &&
            signal_state_effect(&signals, interruption->signal) != SIGNAL_IS_IGNORED);
}

/* `registers` have the call as the app made it, and as its result all that is done so far. */
static bool find_rest(const struct interruption *interruption, struct remainder *rest)
{
    struct actor actor = {.tid = interruption->tid,
                          .files = fd_table_create(),
                          .raw.number = registers_number(&interruption->registers)};
    registers_arguments(&interruption->registers, actor.raw.arguments);
    int64_t done = registers_result(&interruption->registers);
    bool found = done > 0 && remainder_find(rest, &actor, done) && remainder_would_block(&actor);
    fd_table_release(actor.files);
    return found;
}

static bool go_on_or_let_go(struct interruption *interruption)
{
    struct remainder rest;
    if (!find_rest(interruption, &rest) || has_real_signal(interruption))
        return let_go(interruption);
    struct registers again = interruption->registers;
    registers_set_call(&again, rest.number, rest.arguments);
    registers_rewind(&again);
    interruption->is_in_call = false;
    interruption->signal = 0;
    return !registers_set(interruption->tid, &again) ||
           ptrace(PTRACE_SYSCALL, interruption->tid, NULL, NULL) != 0;
}

bool interruption_end(struct interruption *interruption)
{
    struct registers *registers = &interruption->registers;
    int call = registers_number(registers);
    if (call < 0 || registers_show_foreign_call(registers))
        return let_go(interruption);
    /* The kernel then makes the call again, unless a handler runs. A close has done its work. */
    if (registers_result(registers) == -EINTR && syscall_row(call)->role != ROLE_CLOSE &&
        !(RESTARTS_ARE_HIDDEN && has_real_signal(interruption)))
        registers_set_result(registers, -ERESTARTNOHAND);
    return go_on_or_let_go(interruption);
}

static bool on_call_exit(struct interruption *interruption)
{
    struct registers now;
    if (!registers_get(interruption->tid, &now))
        return true;
    int64_t result = registers_result(&now);
    if (result > 0)
        registers_set_result(&interruption->registers,
                             registers_result(&interruption->registers) + result);
    return result > 0 || result_is_wake_up(result) ? go_on_or_let_go(interruption)
                                                   : let_go(interruption);
}

/* Returns true once the thread is no longer traced. */
static bool on_stop(struct interruption *interruption, int status)
{
    if (!WIFSTOPPED(status))
        return true;
    if (is_event_stop(status)) /* ours, come late, or the process is being stopped */
        return WSTOPSIG(status) == SIGTRAP ? go_on_or_let_go(interruption) : let_go(interruption);
    if (WSTOPSIG(status) != CALL_STOP) {
        interruption->signal = WSTOPSIG(status);
        return go_on_or_let_go(interruption);
    }
    if (interruption->is_in_call)
        return on_call_exit(interruption);
    interruption->is_in_call = true;
    return ptrace(PTRACE_SYSCALL, interruption->tid, NULL, NULL) != 0;
}

void interruptions_finish(struct interruption *interruptions, size_t count)
{
    int status;
    for (pid_t tid; count && (tid = waitpid(-1, &status, __WALL)) > 0;)
        for (size_t i = 0; i < count; i++)
            if (interruptions[i].tid == tid && on_stop(&interruptions[i], status))
                interruptions[i] = interruptions[--count];
}
