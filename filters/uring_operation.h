/* The table of io_uring's operations. Their codes are the kernel's, and the same on every CPU. */
#pragma once

#include "filters/syscall.h"

enum uring_handling {
    AS_PLAIN,    /* nothing but its entry says what it does */
    AS_TRANSFER, /* the same, for a read or a write */
    AS_VECTOR,
    BY_STOP, /* the tracer must read its paths, or must know of it at once */
};

enum uring_field {
    IN_NONE,
    IN_FD,
    IN_OFFSET,
    IN_ADDRESS,
    IN_LENGTH,
    IN_FLAGS,
    IN_SLOT,
    IN_THIRD_ADDRESS,
};

enum {
#define OPERATION(code, name, ...) URING_##name = (code),
#include "filters/uring_operations.def"
#undef OPERATION
    /* Those without a row that matter to us. */
    URING_ACCEPT = 13,
    URING_FILES_UPDATE = 20,
    URING_SOCKET = 45,
    URING_DEVICE_COMMAND = 46,
    URING_PIPE = 62,
    URING_CODES = 63,
    URING_DROPPED = 255, /* our own, for an index that leads to no entry */
};

/* A set of codes, for the recorder, which has no table. */
static inline uint64_t uring_codes_of(enum uring_handling wanted)
{
#define OPERATION(code, name, call, handling, ...) | (uint64_t)((handling) == wanted) << (code)
    return 0
#include "filters/uring_operations.def"
        ;
#undef OPERATION
}

struct uring_operation {
    const char *name;
    uint16_t number; /* a row of the syscall table */
    uint8_t handling;
    uint8_t fields[CALL_ARGUMENTS];
};

/* NULL for one that acts on no file. */
const struct uring_operation *uring_operation_of(int64_t code);
/* For a call record that is a request. Never NULL. */
const char *uring_request_name(const struct call_record *call);

/* The call that the program really made. */
static inline int64_t call_made(const struct call_record *call)
{
    return call->request ? SYSCALL_io_uring_enter : call->number;
}
