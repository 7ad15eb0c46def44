#include "tracer/fast/inject.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "tracer/inspect/process_status.h"
#include "tracer/inspect/stop.h"

int64_t inject_call(pid_t tid, struct registers *registers, int number,
                    const uint64_t arguments[CALL_ARGUMENTS])
{
    struct registers injected = *registers;
    registers_set_call(&injected, number, arguments);
    if (!registers_set(tid, &injected) || ptrace(PTRACE_SYSCALL, tid, NULL, 0) != 0)
        return -ESRCH;
    /* A killed leader reports nothing until its threads are reaped, so when a tick ends the wait,
     * see that it still has its memory. */
    struct stop stop = stop_peek(tid, true);
    while (stop.kind == STOP_NONE && process_peak_bytes(tid) != UNKNOWN)
        stop = stop_peek(tid, true);
    if (stop.kind != STOP_CALL_EXIT || !registers_get(tid, &injected))
        return -ESRCH;
    registers_rewind(registers);
    return registers_set(tid, registers) ? registers_result(&injected) : -ESRCH;
}
