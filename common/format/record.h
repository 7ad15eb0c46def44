/* What a tracer says about its rank. One tracer's records form a stream, in which time never
 * goes back. All numbers here are stored in run directories: add to them, never renumber. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/text.h"

/* A duration, result, offset or byte count that cannot be known. */
#define UNKNOWN INT64_MIN

enum {
    CALL_ARGUMENTS = 6,
    SAMPLE_WEIGHT_UNIT = 16,
    /* Longer texts are cut by the encoder. Two joined paths fit; output comes in pieces. */
    RECORD_TEXT_MAX = 8192,
};

enum record_kind {
    RECORD_CALL,          /* a logged call, at its start time */
    RECORD_CALL_BEGIN,    /* the same for a call still in progress: what was known at its start */
    RECORD_CALL_END,      /* all of the begun call with the same id; may never come */
    RECORD_SENDER,        /* first in every frame, so that a frame can be read alone */
    RECORD_PROCESS_START, /* before any other record of that process */
    RECORD_PROGRAM,       /* the process has executed a program */
    RECORD_PROCESS_END,   /* after all others of that process */
    RECORD_SIGNAL,        /* delivered to the thread */
    RECORD_OUTPUT,        /* bytes written to the rank's stdout */
    RECORD_UNCAPTURED,    /* calls that ran but were not logged, since the last such record */
    RECORD_ROUTES,        /* how calls reached the tracer, since the last such record */
    RECORD_NOTE,          /* something that the tracer could not see or keep as it was */
    RECORD_GAP,           /* records were lost */
    RECORD_STREAM_END,    /* if no frame follows, the rank did nothing more */
    RECORD_TOTALS,        /* logged calls of one number that ended since the last such record */
    RECORD_SITE,        /* a place from which a library function is called; before its first use */
    RECORD_SITE_COUNTS, /* the calls from there, since the last such record */
    RECORD_MOUNT,       /* a mounted file system, as one of the rank's processes sees it */
    RECORD_PLACE,       /* a directory in which calls name files */
    RECORD_FILE,        /* what the kernel opened */
    RECORD_NAMING,      /* a name was moved, added or removed, whether or not the call is logged */
    RECORD_UNSEEN,      /* processes of the job that no tracer follows */
    RECORD_SNAPSHOT,    /* a piece of the snapshot that the next of these has */
    RECORD_LAST_LOOK,   /* see last_look.h; may come after the end of its process */
    RECORD_MAPPED,      /* estimates of what was done to a mapped file since the last such record */
    RECORD_STORAGE,     /* the kernel's counts for a process, just before its end */
    RECORD_MISSED,      /* requests of io_uring, since the last such record */
    RECORD_SAMPLE,      /* the stack of a logged call, whose own record may come later */
    RECORD_HELD,        /* the tracer kept the thread stopped for long, from about this time */
    RECORD_KINDS,
};

/* Sets of kinds, as in frame_header.kinds. */
#define KIND(kind) (UINT32_C(1) << (kind))

/* What makes a world, other than a launcher inside the job. */
#define SPAWN_ORIGIN "MPI_Comm_spawn"
#define RESTART_ORIGIN "a restart"

enum transfer {
    TRANSFER_NONE,
    TRANSFER_READ,
    TRANSFER_WRITE,
};

enum call_flag {
    /* Not a call of its own, but one more transfer of the thread's previous call, with the same
     * start, duration and result: the writing half of a copy, or a later request of io_submit. */
    CALL_CONTINUES = 1,
    /* The transfer is an asynchronous request, whose `bytes` come from its completion. Its
     * arguments are io_submit's first two, then: unused, the opcode, the bytes asked for, and the
     * completion's result (UNKNOWN if none was seen). */
    CALL_REQUEST = 2,
    /* On RECORD_CALL_END: a signal came first, and the begun call never ran. Drop both. */
    CALL_WITHDRAWN = 4,
    CALL_OF_MPI = 8,     /* a library call into an MPI */
    CALL_USES_SLOT = 16, /* its fd is an index into an io_uring's own table of files */
    /* The bits from here up are the site of the logged library call around this one, or 0. */
    CALL_ENCLOSING_SHIFT = 8,
};

/* Places in the arguments of a CALL_REQUEST. */
enum {
    REQUEST_OPCODE = 3,
    REQUEST_SIZE,
    REQUEST_COMPLETION,
};

struct call_record {
    int64_t number;   /* a row of the syscall table, or see library_call.h */
    int64_t id;       /* a begin's own, which its end repeats; otherwise 0 */
    int64_t flags;    /* enum call_flag */
    int64_t duration; /* UNKNOWN if the call never returned */
    int64_t result;   /* -errno on failure, the kernel's restart codes included; or UNKNOWN */
    int64_t fd;       /* the descriptor acted on or opened, or -1 */
    int64_t transfer; /* enum transfer */
    int64_t offset;   /* of the transfer; UNKNOWN also where the file has no positions */
    int64_t bytes;    /* moved: 0 if the call failed, UNKNOWN if it never returned */
    /* The id of a RECORD_FILE. For a call that only names its file, that of the RECORD_PLACE which
     * holds the name, negated. 0 if unknown. Either record may come after the call. */
    int64_t file;
    /* Not 0 for a request of io_uring: its code. The record is then that of the system call which
     * does the same, with the completion's result. Its duration is the time of its submission. */
    int64_t request;
    int64_t latency; /* of a request of either kind, until its completion was first seen; or 0 */
    /* filters/syscall.h says what each type of argument keeps in these two. */
    int64_t arguments[CALL_ARGUMENTS];
    struct text texts[CALL_ARGUMENTS];
    struct text path; /* absolute, or /proc's name for a pipe or socket */
};

enum note_kind {
    NOTE_IO_URING,      /* its requests are not logged */
    NOTE_MAPPED_FILE,   /* stores to this shared mapping are not seen; subject: the file */
    NOTE_FOREIGN_CODE,  /* 32-bit calls are counted but not decoded; subject: the program */
    NOTE_SETUID,        /* the program did not gain its privilege; subject: the program */
    NOTE_PTRACE_DENIED, /* the job tried to use ptrace itself; subject: the program */
    NOTE_UNREADABLE,    /* its memory is closed to us, so paths are unknown; subject: the program */
    NOTE_NO_FAST_PATH,  /* nothing is missing, but all calls stop; subject: the reason */
    NOTE_OUTPUT_MISSED, /* .out lacks bytes from a pipe's splice, or from io_uring */
    NOTE_LOCKSTEP,      /* calls were slowed so that a SIGKILL to the tracer would lose none */
    NOTE_NO_STUBS,      /* some or all of its library calls are not seen; subject: the reason */
    NOTE_LONG_PATH,     /* a path did not fit a record; subject: the program */
    NOTE_NO_ARGUMENTS,  /* those of MPI calls are not decoded; subject: the reason */
    NOTE_REMOTE_COMMAND, /* ssh or the like ran; subject: that program */
    NOTE_KINDS,
};

static inline bool note_gives_reason(int64_t kind)
{
    return kind == NOTE_NO_FAST_PATH || kind == NOTE_NO_STUBS || kind == NOTE_NO_ARGUMENTS;
}

enum file_flag {
    FILE_IS_NAMELESS = 1, /* removed already, made with O_TMPFILE, or its path is too long */
    FILE_IS_NEW = 2,      /* made with O_EXCL */
};

enum naming {
    NAMING_REMOVE,
    NAMING_RENAME,
    NAMING_EXCHANGE,
    NAMING_LINK,
};

enum unseen_cause {
    UNSEEN_SPAWN,  /* the launcher was asked to spawn: so unless a world of SPAWN_ORIGIN came */
    UNSEEN_LAUNCH, /* a launcher ran inside the job, and none of its ranks was traced */
    UNSEEN_FOREIGN_PROC, /* /proc is that of another PID namespace, so the rank ran untraced */
    UNSEEN_RANK, /* a rank of an inner world got no tracer, and counts as part of this one */
    UNSEEN_CAUSES,
};

enum mapping_flag {
    MAPPING_IS_SHARED = 1,
    MAPPING_WAS_READ = 2, /* otherwise `touched` and `dirtied` say nothing */
};

enum miss {
    MISS_POLLED,     /* a kernel thread took the submission */
    MISS_UNREAD,     /* it could not be read, or is of a kind that we do not know */
    MISS_COMPLETION, /* overwritten before it was seen */
    MISSES,
};

struct record {
    enum record_kind kind;
    int64_t time;    /* the host's CLOCK_MONOTONIC in ns; an end has the time it was written at */
    int64_t process; /* counts from 1 in a stream, never reused; 0 for the stream as a whole */
    int64_t pid;
    int64_t tid;
    union {
        struct call_record call;
        struct {
            struct text host;
            int64_t ranks;       /* the job's size, or 0 if the launcher does not say */
            int64_t wall_offset; /* wall clock minus monotonic when the stream began, in ns */
            int64_t world;       /* equal for the ranks of one inner launch or spawn; else 0 */
            struct text origin;  /* what made that world: a launcher's name, or as above */
        } sender;
        struct {
            int64_t parent; /* a process number; 0 for the one that the launcher started */
        } process_start;
        struct {
            struct text path;
            struct text arguments; /* each followed by a NUL; may be cut short */
        } program;
        struct {
            int64_t wait_status;                    /* UNKNOWN if it lives on in another stream */
            int64_t user_ns, system_ns, peak_bytes; /* or UNKNOWN */
        } process_end;
        struct {
            int64_t number, code;
        } signal;
        struct {
            struct text bytes;
        } output;
        struct {
            int64_t number, count;
        } uncaptured;
        struct {
            /* Calls that never returned count too. Unknown times and bytes add nothing. */
            int64_t number, count, errors, time_ns, bytes_read, bytes_written;
            int64_t continuations; /* records with CALL_CONTINUES, which `count` leaves out */
        } totals;
        struct {
            int64_t id;     /* from 1 in a stream */
            int64_t traits; /* enum site_trait */
            struct text function;
            struct text module, build_id; /* the caller's; absent for generated code */
            int64_t offset; /* inside the call instruction, as the module's file has it */
            int64_t caller; /* the id of the next frame up, with --call-depth; or 0 */
        } site;
        struct {
            int64_t site, count, time_ns, bytes;
            int64_t shortest_ns, longest_ns; /* so far; UNKNOWN until a call has ended */
            int64_t unsized;                 /* calls that moved data, but are not in `bytes` */
        } site_counts;
        struct {
            int64_t fast, stopped; /* calls recorded in the process, and by a ptrace stop */
        } routes;
        struct {
            int64_t kind; /* enum note_kind */
            struct text subject;
        } note;
        struct {
            int64_t calls; /* logged calls lost, or UNKNOWN */
            struct text cause;
        } gap;
        struct {
            int64_t id;    /* from 1 in a stream, as are those of places and files */
            int64_t store; /* equal on every host for one file system */
            struct text point, type;
            struct text at;     /* where the process finds it: `point`, unless under chroot */
            struct text root;   /* the file system's own path for `at` */
            int64_t block_size; /* 0 if unknown */
        } mount;
        struct {
            int64_t id, mount;
            struct text path; /* with no symbolic link in it */
        } place;
        struct {
            int64_t id;
            int64_t key;   /* equal for one file in any stream; 0 if only its name can tell */
            int64_t flags; /* enum file_flag */
            int64_t mount, place;
            struct text name; /* in the place; or, with none, all that is known */
        } file;
        struct {
            int64_t change; /* enum naming */
            int64_t place, new_place;
            struct text name, new_name;
            int64_t file; /* for a link to an open file, instead of the first name */
        } naming;
        struct {
            int64_t cause; /* enum unseen_cause */
            struct text program;
        } unseen;
        struct {
            struct text bytes;
        } snapshot;
        struct {
            int64_t reason, flags; /* enum look_reason, enum look_flag */
            int64_t code, detail, failure_kind;
            int64_t taken_at;   /* on the host's clock */
            int64_t peak_bytes; /* or UNKNOWN */
        } last_look;
        struct {
            int64_t file; /* these two as in a call */
            struct text path;
            int64_t flags;            /* enum mapping_flag */
            int64_t touched, dirtied; /* the second may be UNKNOWN */
            int64_t grown;            /* by mremap */
            int64_t settled;          /* bytes of mmap's or grown that were measured as they went */
        } mapped;
        struct {
            int64_t major_faults, bytes_fetched,
                bytes_sent; /* without its children's; a file that is removed before it was sent
                               lowers the last */
        } storage;
        struct {
            int64_t kind, count; /* enum miss */
        } missed;
        struct {
            int64_t site;   /* or 0 */
            int64_t weight; /* for how many calls it stands, in SAMPLE_WEIGHT_UNIT */
            int64_t number, bytes, duration, file; /* these and the path are the call's */
            struct text path;
        } sample;
        struct {
            int64_t duration;
        } held;
    };
};

struct call_time {
    int64_t start, duration;
};

/* Calls that follow `record` and differ from it only in their times and offsets. */
struct repeats {
    const struct record *record;
    int64_t stride; /* from each offset to the next */
    size_t count;
    const struct call_time *times;
};

/* A copy in one block, texts included. */
size_t record_copy_size(const struct record *record);
struct record *record_copy(void *block, const struct record *record);

static inline bool record_is_call(const struct record *record)
{
    return record->kind <= RECORD_CALL_END;
}

static inline bool record_continues(const struct record *record)
{
    return record_is_call(record) && record->call.flags & CALL_CONTINUES;
}

static inline bool call_is_request(const struct call_record *call)
{
    return call->request || call->flags & CALL_REQUEST;
}

/* Otherwise it is a part of one, or a request that one has submitted. */
static inline bool call_stands_alone(const struct call_record *call)
{
    return !(call->flags & CALL_CONTINUES) && !call->request;
}
