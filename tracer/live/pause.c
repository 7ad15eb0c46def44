#include "tracer/live/pause.h"

#include <sys/ptrace.h>

#include "common/base/clock.h"
#include "tracer/send/mailbox.h"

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
