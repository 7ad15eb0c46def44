/* A thread as the model sees it. */
#pragma once

#include "common/base/buffer.h"
#include "tracer/events/account.h"
#include "tracer/events/raw_call.h"
#include "tracer/model/fd_table.h"
#include "tracer/model/working_directory.h"
#include "tracer/shared/sample_meter.h"

/* One of the one or two files that a call moves data through. */
struct side {
    int fd_index;       /* of its argument */
    bool uses_position; /* the file's own, so it has begun a move */
    bool appends;
    int64_t position_before;
};

/* The observer's state between a call's entry and its exit. */
struct call {
    bool is_open;
    bool is_logged;
    bool is_lost;               /* the observer had given up when it began */
    uint64_t renames_before[2]; /* for each of its paths, as an open file has it */
    int side_count;
    int entry_count;
    uint8_t retained; /* bit i: files[i] is a reference */
    struct side sides[2];
    struct open_file *files[CALL_ARGUMENTS]; /* of ARG_FD, ARG_DIRFD and relative paths */
    struct journal_entry entries[2];         /* the second is the writing half of a copy */
    struct aio_request *submitted;           /* by io_submit */
    struct open_file *uring_file;            /* of io_uring_enter: a reference, or NULL */
    uint64_t first_request, last_request;    /* that it has added to that ring's queue */
    struct buffer path, new_path;            /* room for the entries' texts */
};

/* What sets apart an actor that is no thread, but a request of io_uring. Whoever plays it puts its
 * files in the call beforehand. */
struct request_role {
    uint8_t code;
    bool moves_position;
    bool waits_turn;                /* to do so, and until then its role's entry has no effect */
    int64_t submission_ns, seen_at; /* or UNKNOWN */
    int64_t values[2];              /* room for what its arguments point at */
    /* For an open into a chosen slot, which has the new file from the start. */
    uint32_t slot;
    struct open_file *opened, *replaced;
};

struct actor {
    pid_t tid;
    struct account *account;
    struct fd_table *files;
    struct working_directory *directory;
    struct fd_table *registered_rings; /* or NULL */
    struct request_role *request;      /* NULL for a thread */
    int64_t call_flags;                /* for all its records: the library call that it is in */
    struct sample_meter meter;         /* while it has no ring */
    struct raw_call raw;
    struct call call;
    struct record plain_transfer; /* the last one, whose constant fields serve again */
};

/* As a call record has it, for a request whose completion was first seen then. */
static inline int64_t latency_of(int64_t start, int64_t seen_at)
{
    return seen_at == UNKNOWN ? 0 : seen_at > start ? seen_at - start : 1;
}
