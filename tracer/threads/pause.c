#include "tracer/threads/pause.h"

#include <stdlib.h>
#include <sys/ptrace.h>

#include "common/base/clock.h"
#include "tracer/send/mailbox.h"
#include "tracer/stacks/thread_view.h"
#include "tracer/threads/program.h"

bool thread_is_stopped(const struct thread *thread)
{
    return stop_peek(thread->actor.tid, false).kind != STOP_NONE;
}

void thread_request_stop(struct thread *thread)
{
    if (thread_is_stopped(thread))
        return;
    thread->fast.was_interrupted = true;
    ptrace(PTRACE_INTERRUPT, thread->actor.tid, NULL, NULL);
}

bool thread_app_registers(const struct thread *thread, struct registers *registers)
{
    if (!thread_is_stopped(thread) || !registers_get(thread->actor.tid, registers))
        return false;
    fast_thread_see_app(&thread->fast, registers);
    if (thread->state == THREAD_SUSPENDED && !thread->resumption.is_ours)
        *registers = thread->resumption.at_exit;
    else
        registers_see_call(registers);
    return true;
}

bool pause_wait(struct pause *pause)
{
    int64_t left = pause->deadline - monotonic_ns();
    if (left <= 0)
        return false;
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, MAIL_SIGNAL);
    if (pause->is_listening)
        sigtimedwait(&awaited, NULL, &(struct timespec){left / SECOND_NS, left % SECOND_NS});
    else
        pthread_sigmask(SIG_BLOCK, &awaited, &pause->former_mask);
    pause->is_listening = true;
    return true;
}

void pause_end(struct pause *pause)
{
    if (pause->is_listening)
        pthread_sigmask(SIG_SETMASK, &pause->former_mask, NULL);
}

void process_request_stop(const struct traced_rank *rank, const struct process *process,
                          bool blocked_too)
{
    struct thread **threads = process_threads(rank, process);
    for (size_t i = 0; threads[i]; i++)
        if (blocked_too || thread_view_of_blocked(threads[i]->actor.tid,
                                                  &(struct thread_view){0}) == THREAD_IS_RUNNING)
            thread_request_stop(threads[i]);
    free(threads);
}
