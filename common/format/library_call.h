/* A logged library call is a call record with a number past the syscall table's. Its function and
 * place are those of a RECORD_SITE. `path`, `transfer` and `offset` are an MPI file's; `bytes` may
 * be set without a transfer. `result` is the return register, UNKNOWN where that means nothing. */
#pragma once

#include "common/format/record.h"

enum {
    /* The rest of the number only spreads sites over the encoder's histories. */
    LIBRARY_CALL_NUMBERS = 512,
};

enum site_trait {
    SITE_OF_MPI = 1,
    SITE_LOGGED = 2,    /* otherwise its calls are only counted */
    SITE_IS_CALLER = 4, /* a frame above another site, with no calls of its own */
    /* A frame of a stack that was taken at a system call. It has no function, and a negative id. */
    SITE_OF_IO = 8,
    /* For the innermost of those: what lay between it and the call. */
    THROUGH_STDIO = 16,
    THROUGH_FORTRAN = 32,
    THROUGH_HDF5 = 64,
    THROUGH_MPI_IO = 128, /* a read or a write of it */
    THROUGH_COLLECTIVE = 256,
};

/* Places in `arguments`. All but the site are UNKNOWN where they do not apply. */
enum library_argument {
    LIBRARY_SITE,
    LIBRARY_COMM,
    LIBRARY_PEER, /* the destination or root, as a rank of the communicator */
    LIBRARY_TAG,
    LIBRARY_SOURCE, /* of a finished receive, the real source and tag */
    LIBRARY_SOURCE_TAG,
};

/* The same under every MPI. */
enum {
    PEER_ANY = -1,
    PEER_NULL = -2,
    PEER_ROOT = -3,
    PEER_UNKNOWN = -4, /* not a rank of this job */
    TAG_ANY = -1,
};

/* Any other communicator or file has a larger id, the same on all of its ranks. */
enum {
    COMM_UNKNOWN,
    COMM_WORLD,
    COMM_SELF,
};

/* The site of the logged library call around this call, or 0. */
static inline int64_t call_enclosing_site(const struct call_record *call)
{
    return call->flags >> CALL_ENCLOSING_SHIFT;
}

static inline bool record_is_library_call(const struct record *record)
{
    return record_is_call(record) && record->call.number >= LIBRARY_CALL_NUMBERS;
}
