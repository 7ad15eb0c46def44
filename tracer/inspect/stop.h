/* Why a traced thread wants the tracer. A stop stays reportable until the thread is resumed, and a
 * death until it is reaped: looking at either takes nothing away from the main loop. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum stop_kind {
    STOP_NONE, /* nothing yet, or the wait was interrupted */
    STOP_NO_THREADS,
    STOP_CALL_ENTRY,
    STOP_CALL_EXIT,
    STOP_SIGNAL,
    STOP_JOB_CONTROL,
    STOP_INTERRUPT, /* also a new thread's first stop, and the end of job control */
    STOP_BIRTH,
    STOP_EXEC,
    STOP_EXITING,
    STOP_DEATH,
};

struct stop {
    enum stop_kind kind;
    pid_t tid;
    int signal;      /* of STOP_SIGNAL */
    int wait_status; /* of STOP_DEATH */
};

enum {
    ANY_THREAD = 0
};

/* From now on the process and all its descendants give these stops. Sets errno if it fails. */
bool seize_for_tracing(pid_t pid);
struct stop stop_peek(pid_t tid, bool wait);
/* Reaps a death, or keeps a stop from being reported again. */
void stop_consume(const struct stop *stop);
