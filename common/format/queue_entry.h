/* One fact about a rank's messages, as a snapshot carries it. */
#pragma once

#include <stdbool.h>

#include "common/format/library_call.h"

enum queue_kind {
    /* A thread is in a call that can block. `count` is for how many ns. */
    QUEUE_WAIT,
    QUEUE_WAIT_FOR_ANY,
    QUEUE_FREE_THREAD, /* one that may call MPI is neither that, nor waiting for another thread */
    /* Pending operations. */
    QUEUE_SEND,
    QUEUE_RECEIVE,
    QUEUE_PROBE,
    QUEUE_COLLECTIVE, /* `count` is its place among those of the group */
    /* `count` messages have been begun, or have arrived. The call is that of the last one. */
    QUEUE_SENT,
    QUEUE_RECEIVED,
    QUEUE_GROUP, /* the rank has entered `count` of its collectives; `name` is its own, if any */
    QUEUE_OUTSIDE_MPI, /* before MPI_Init, or after MPI_Finalize */
    QUEUE_OVERFLOW,    /* some facts are missing */
    QUEUE_POLL,        /* as a wait: for so long the thread has only tested or probed, in vain */
    QUEUE_FINALIZING,  /* the rank is about to enter MPI_Finalize */
    QUEUE_KINDS,
};

struct queue_entry {
    enum queue_kind kind;
    char *name;     /* of the function, or NULL */
    int32_t module; /* this and `offset` are as in a stack frame */
    uint64_t offset;
    uint32_t wait; /* the same number for a wait and its operations; 0 for none */
    int32_t group;
    int32_t peer, tag; /* the peer, or a collective's root, as a world rank */
    int64_t bytes;     /* or UNKNOWN */
    uint64_t count;
    uint64_t
        order; /* in which the pending operations were begun; for QUEUE_SENT, all their bytes */
};

static inline bool queue_entry_is_wait(const struct queue_entry *entry)
{
    return entry->kind == QUEUE_WAIT || entry->kind == QUEUE_WAIT_FOR_ANY ||
           entry->kind == QUEUE_POLL;
}
