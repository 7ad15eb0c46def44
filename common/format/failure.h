/* Why a rank is about to end its job. */
#pragma once

#include <stdint.h>

/* From the job's name, the rank and the pid. */
#define CORE_NAME_FORMAT "core.atp.%s.%u.%d"

enum failure_kind {
    FAILURE_FAULT,          /* detail: the address */
    FAILURE_STACK_OVERFLOW, /* the same */
    FAILURE_SIGNAL,         /* detail: the process that sent it, or 0 */
    FAILURE_IN_MPI,         /* MPI_Abort or a fatal error: the stack tells which */
    FAILURE_KINDS,
};

struct failure {
    enum failure_kind kind;
    int signal;
    uint64_t detail;
};
