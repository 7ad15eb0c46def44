/* A system call as either engine saw it, before the model has explained it. */
#pragma once

#include <sys/types.h>

#include "filters/syscall.h"
#include "tracer/model/open_file.h"

struct raw_call {
    int number;     /* a row of the syscall table */
    bool stopped;   /* the thread is stopped in this call, so /proc and its memory can be asked */
    uint8_t copied; /* bit i: memory[i] is on the heap */
    uint64_t arguments[CALL_ARGUMENTS];
    /* What pointer arguments lead to, as filters/syscall.h says; an int64_t for ARG_IOVEC. */
    struct text memory[CALL_ARGUMENTS];
    int64_t start;
    int64_t end;
    int64_t result;
    /* From the recorder: */
    struct asked_positions positions;
    struct text probe; /* the start of a struct file_probe, after an open */
};

/* These read pointer arguments from the thread: those that the call takes, and those it fills. */
void raw_call_copy_inputs(struct raw_call *call, pid_t tid);
void raw_call_copy_outputs(struct raw_call *call, pid_t tid);
void raw_call_release_copies(struct raw_call *call);
