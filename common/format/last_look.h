/* A tracer takes a last look at its rank when that is about to end uncleanly. The snapshot travels
 * in the stream, as RECORD_SNAPSHOT pieces before a RECORD_LAST_LOOK, so it needs nobody's help. */
#pragma once

/* Stored in run directories. */
enum look_reason {
    LOOK_WITHDRAWN, /* the rank has ended cleanly after all */
    LOOK_EXIT,      /* code: its status */
    LOOK_SIGNAL,    /* code: the signal; detail: the process that sent it, or 0 */
    LOOK_CRASH,     /* code: the signal; detail and failure_kind: as in struct failure */
    LOOK_HANG,      /* --hang-action kill; detail: the timeout in ms */
    LOOK_BYSTANDER, /* Slurm may be about to kill it along with its tracer */
    LOOK_FINALIZE,  /* no ending: only its queues, as it enters MPI_Finalize */
    LOOK_REASONS,
};

enum look_flag {
    LOOK_MPI_IS_RUNNING = 1 << 0, /* it has initialised MPI, and not finalised it */
    LOOK_SENT_BY_ITSELF = 1 << 1,
    /* For SIGKILL: whether each count of out-of-memory kills is known, and has risen. */
    LOOK_HOST_COUNT_KNOWN = 1 << 2,
    LOOK_HOST_COUNT_ROSE = 1 << 3,
    LOOK_GROUP_COUNT_KNOWN = 1 << 4,
    LOOK_GROUP_COUNT_ROSE = 1 << 5,
};
