/* A system call as either engine saw it, before the model has explained it. */
#pragma once

#include <sys/types.h>

#include "filters/syscall.h"
#include "tracer/model/open_file.h"

struct raw_call {
    int number;     /* a row of the syscall table */
    bool stopped;   /* the thread is stopped in this call, so /proc and its memory can be asked */
    uint8_t copied; /* bit i: memory[i] is on the heap; also REQUEST_BIT and OUTCOME_BIT */
    uint64_t arguments[CALL_ARGUMENTS];
    /* What pointer arguments lead to, as filters/syscall.h says; an int64_t for ARG_IOVEC. */
    struct text memory[CALL_ARGUMENTS];
    int64_t start;
    int64_t end;
    int64_t result;
    struct asked_positions positions; /* from the recorder, for the first descriptor */
    /* What the call's role needs more, at its entry and at its exit. Either may be absent.
     *
     *     ROLE_AIO_SUBMIT  request: a struct aio_block for each
     *     ROLE_AIO_REAP    outcome: a struct io_event for each
     *
     * And from the recorder only:
     *
     *     ROLE_OPEN        outcome: the start of a struct file_probe
     *     ROLE_WRITE       outcome: the bytes, if they went to the rank's stdout
     *     ROLE_COPY        both: the second descriptor's position, as an int64_t */
    struct text request, outcome;
};

/* These read pointer arguments from the thread: those that the call takes, and those it fills. */
void raw_call_copy_inputs(struct raw_call *call, pid_t tid);
void raw_call_copy_outputs(struct raw_call *call, pid_t tid);
void raw_call_release_copies(struct raw_call *call);
