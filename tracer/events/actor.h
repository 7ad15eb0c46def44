/* A thread as the model sees it. */
#pragma once

#include "common/base/buffer.h"
#include "tracer/events/account.h"
#include "tracer/events/raw_call.h"
#include "tracer/model/fd_table.h"
#include "tracer/model/working_directory.h"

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
    struct buffer path, new_path;            /* room for the entries' texts */
};

struct actor {
    pid_t tid;
    struct account *account;
    struct fd_table *files;
    struct working_directory *directory;
    int64_t call_flags; /* for all its records: the library call that it is in */
    struct raw_call raw;
    struct call call;
    struct record plain_transfer; /* the last one, whose constant fields serve again */
};
