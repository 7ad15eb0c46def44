/* One thing that a thread of the replay does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each says which members of a step it uses, beside its file. */
enum action {
    DO_WAIT,    /* until the track `slot` has made `offset` steps; flags: WAIT_IS_CAUSE */
    DO_NOTHING, /* a moment that others may wait for */
    DO_FILL,    /* makes an input of `size` bytes; flags: FILL_WITH_DATA */
    DO_EVICT,   /* from the page cache */
    /* From here on they are the job's own calls. */
    DO_OPEN, /* flags, mode; `slot` gets the descriptor */
    DO_CLOSE,
    DO_READ, /* offset, size; flags: RWF_*; mode: enum addressing */
    DO_WRITE,
    DO_SUBMIT, /* offset, size; flags: enum request_flag; mode: the action that is asked for */
    DO_REAP,   /* until at most `size` requests are under way */
    DO_SEEK,   /* to offset; mode: SEEK_END if it asked for the size */
    DO_SYNC,
    DO_SYNC_DATA,
    DO_SYNC_RANGE, /* offset, size, mode */
    DO_SYNC_ALL,
    DO_TRUNCATE,   /* size */
    DO_ALLOCATE,   /* offset, size, mode */
    DO_ADVISE,     /* offset, size, mode */
    DO_READ_AHEAD, /* offset, size */
    DO_SET_FLAGS,  /* flags */
    DO_LOCK_RANGE, /* offset, size; flags: the command; mode: the type */
    DO_LOCK_FILE,  /* mode */
    DO_LIST,       /* size */
    DO_STAT,       /* flags: AT_SYMLINK_NOFOLLOW */
    DO_STAT_SYSTEM,
    DO_ACCESS,
    DO_READ_LINK,
    DO_SET_MODE, /* mode */
    DO_SET_OWNER,
    DO_SET_TIMES,
    DO_GET_ATTRIBUTE, /* these three: size */
    DO_SET_ATTRIBUTE,
    DO_LIST_ATTRIBUTES,
    DO_REMOVE_ATTRIBUTE,
    DO_MAKE_DIRECTORY, /* mode */
    DO_MAKE_FILE,
    DO_MAKE_SYMLINK,
    DO_REMOVE, /* flags: AT_REMOVEDIR */
    DO_RENAME, /* to new_path; flags */
    DO_LINK,
    ACTIONS,
};

enum {
    /* The thread's computing starts only when the wait is over. Otherwise the two overlap. */
    WAIT_IS_CAUSE = 1,
    FILL_WITH_DATA = 1,
    STEP_VALUES = 6,
    REQUEST_SIZE_MAX = 0x7ffff000, /* Linux moves no more in one call */
    DEPTH_MAX = 4096,
    /* Of these, what a call that is not a transfer may expect instead of 0 or -errno. */
    ANY_RESULT = INT32_MIN,
};

enum addressing {
    AT_OFFSET,
    AT_POSITION,
    AT_END,
};

enum request_flag {
    REQUEST_USES_URING = 1,
    REQUEST_JOINS_BATCH = 2,
};

struct step {
    enum action action;
    int64_t think; /* the computing before it, in ns */
    int64_t start; /* on the run's clock */
    union {
        struct {
            int64_t slot; /* an open file of the process, from 1; or 0 to use the path */
            int64_t flags, mode, offset, size;
            int64_t expected; /* what the job got: bytes, 0 or -errno; or ANY_RESULT */
        };
        int64_t values[STEP_VALUES];
    };
    /* Relative to the replay's directory, and never with "..". May be NULL. */
    const char *path, *new_path;
};

static inline bool action_is_call(enum action action)
{
    return action >= DO_OPEN;
}
