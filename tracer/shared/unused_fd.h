#pragma once

#include <sys/mman.h>

#include "tracer/shared/uring.h"

/* Whether flags say that the call's ARG_FD is no descriptor. */
static inline bool argument_fd_is_unused(int role, const uint64_t *arguments)
{
    return (role == ROLE_MAP && arguments[3] & MAP_ANONYMOUS) ||
           (role == ROLE_URING_ENTER && arguments[3] & ENTER_BY_INDEX) ||
           (role == ROLE_URING_REGISTER && arguments[1] & REGISTER_BY_INDEX);
}
