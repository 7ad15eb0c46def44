#include "tracer/inspect/stop.h"

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    CALL_STOP_SIGNAL = SIGTRAP | 0x80
};

static enum stop_kind classify(int event, int signal)
{
    switch (event) {
    case 0:
        return signal == CALL_STOP_SIGNAL ? STOP_CALL_EXIT : STOP_SIGNAL;
    case PTRACE_EVENT_SECCOMP:
        return STOP_CALL_ENTRY;
    case PTRACE_EVENT_STOP:
        return signal == SIGTRAP ? STOP_INTERRUPT : STOP_JOB_CONTROL;
    case PTRACE_EVENT_EXEC:
        return STOP_EXEC;
    case PTRACE_EVENT_EXIT:
        return STOP_EXITING;
    default:
        return STOP_BIRTH;
    }
}

bool seize_for_tracing(pid_t pid)
{
    /* Filtered calls fail without a tracer, so a rank must not outlive its own. */
    const uintptr_t options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                              PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                              PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    return ptrace(PTRACE_SEIZE, pid, NULL, (void *)options) == 0;
}

struct stop stop_peek(pid_t tid, bool wait)
{
    siginfo_t info = {0};
    int options = WEXITED | WNOWAIT | __WALL | (wait ? 0 : WNOHANG);
    if (waitid(tid == ANY_THREAD ? P_ALL : P_PID, tid, &info, options) != 0)
        return (struct stop){.kind = errno == ECHILD ? STOP_NO_THREADS : STOP_NONE};
    struct stop stop = {.kind = STOP_DEATH, .tid = info.si_pid};
    if (info.si_pid == 0) {
        stop.kind = STOP_NONE;
    } else if (info.si_code == CLD_EXITED) {
        stop.wait_status = W_EXITCODE(info.si_status, 0);
    } else if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED) {
        stop.wait_status = info.si_status | (info.si_code == CLD_DUMPED ? WCOREFLAG : 0);
    } else {
        stop.signal = info.si_status & 0xff;
        stop.kind = classify(info.si_status >> 8, stop.signal);
    }
    return stop;
}

void stop_consume(const struct stop *stop)
{
    siginfo_t info;
    waitid(P_PID, stop->tid, &info,
           (stop->kind == STOP_DEATH ? WEXITED : WSTOPPED) | WNOHANG | __WALL);
}
