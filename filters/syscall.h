/* The syscall table: one row drives the filter, the descriptor model, the recorder and the text. */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/format/record.h"

enum {
    SYSCALL_LIMIT = 512,
    /* Two rows that no real call has. They are counted, never logged. */
    SYSCALL_OUT_OF_RANGE = SYSCALL_LIMIT - 2,
    SYSCALL_FOREIGN = SYSCALL_LIMIT - 1, /* any 32-bit call */
#define ROW(number, name, ...) SYSCALL_##name = (number),
#include "filters/syscalls.def"
#undef ROW
};

/* Runs store the same values on every CPU. Of all flags, kernels disagree only on these. */
enum {
    STORED_O_DIRECT = 040000,
    STORED_O_LARGEFILE = 0100000,
    STORED_O_DIRECTORY = 0200000,
    STORED_O_NOFOLLOW = 0400000,
    STORED_O_TMPFILE = 020000000 | STORED_O_DIRECTORY,
};

/* Error codes of the kernel's own, which its headers do not export. */
enum {
    ERESTARTSYS = 512,
    ERESTARTNOINTR = 513,
    ERESTARTNOHAND = 514,
    ERESTART_RESTARTBLOCK = 516,
    ENOTSUPP = 524,
};

/* What an argument is, and so what a call record keeps in arguments[i] and texts[i]. Unless said,
 * the number is the value, already cut or sign-extended to its C type, and there is no text. */
enum argument_type {
    ARG_NONE,
    ARG_INT,
    ARG_UNSIGNED,
    ARG_LONG,
    ARG_SIZE,
    ARG_HEX,
    ARG_ADDRESS,
    ARG_OWNER, /* a user or a group */
    ARG_TIMEOUT_MS,
    ARG_BUFFER,  /* an address of no interest: 0 for NULL, else 1 */
    ARG_TIMEOUT, /* the same, of a relative timespec */
    ARG_MESSAGE, /* the same, of a msghdr */
    ARG_MESSAGE_FLAGS,
    ARG_FD,    /* text: its name, left out when the record's own fd and path say it */
    ARG_DIRFD, /* text: its name, or the working directory for AT_FDCWD */
    /* Where a transfer starts, less the record's offset unless that is UNKNOWN: so mostly 0. */
    ARG_POSITION,
    ARG_IOVEC, /* the sum of the lengths, or UNKNOWN; the next argument is the count */
    ARG_MODE,
    ARG_OPEN_FLAGS,
    ARG_AT_FLAGS, /* these three give one bit different names */
    ARG_ACCESS_FLAGS,
    ARG_HANDLE_FLAGS,
    ARG_ACCESS_MODE,
    ARG_WHENCE,
    ARG_PROTECTION,
    ARG_MAP_FLAGS,
    ARG_MSYNC_FLAGS,
    ARG_FCNTL_COMMAND,
    ARG_FCNTL_VALUE, /* for lock commands as ARG_LOCK, else the value */
    ARG_FLOCK_OPERATION,
    ARG_FALLOCATE_MODE,
    ARG_FADVICE,
    ARG_SYNC_RANGE_FLAGS,
    ARG_RENAME_FLAGS,
    ARG_XATTR_FLAGS,
    ARG_RW_FLAGS,
    ARG_SPLICE_FLAGS,
    ARG_STATX_MASK,
    ARG_SIGNAL,
    /* The rest are pointers: the number is as for ARG_BUFFER, and the text is what it points at,
     * absent if that could not be read. */
    ARG_PATH,           /* as the app gave it; relative to the ARG_DIRFD just before it, if any */
    ARG_STRING,         /* a name that is not looked up: an attribute, a symlink's target */
    ARG_OFFSET_POINTER, /* an int64_t, before the call */
    ARG_LOCK,           /* a struct flock, before the call */
    ARG_OPEN_HOW,       /* three uint64_t: flags, mode, resolve */
    ARG_STAT,           /* a struct file_status, if the call succeeded */
    ARG_STATX,          /* the same */
};

enum {
    /* rename and link have two paths and no dirfd, so this text names their working directory. */
    WORKING_DIRECTORY_TEXT = CALL_ARGUMENTS - 1,
    /* The second path in full, where folding its ".." would name another file. */
    TRUE_NEW_PATH_TEXT = CALL_ARGUMENTS - 2,
};

struct file_status {
    int64_t mode;
    int64_t size;
};

/* What a call means to the tracer. Calls with a role are observed whatever the filter says. */
enum syscall_role {
    ROLE_NONE,
    ROLE_READ, /* on argument 0; at its ARG_POSITION if it has one, else the file's position */
    ROLE_WRITE,
    ROLE_COPY, /* between its two ARG_FD */
    ROLE_SEEK,
    ROLE_OPEN,
    ROLE_CLOSE,
    ROLE_CLOSE_RANGE,
    ROLE_DUP,
    ROLE_FCNTL,
    ROLE_CHDIR,
    ROLE_RENAME, /* these two go from the first ARG_PATH to the second */
    ROLE_LINK,
    ROLE_SYMLINK,
    ROLE_UNLINK,
    ROLE_ROOT, /* may change the root directory, or the mount namespace */
    ROLE_MOUNT,
    ROLE_UNSHARE,
    ROLE_AIO_SUBMIT,
    ROLE_AIO_REAP,
    ROLE_AIO_DESTROY,
    ROLE_URING_SETUP,
    ROLE_URING_ENTER,
    ROLE_URING_REGISTER,
    ROLE_MAP,
    ROLE_REMAP, /* ends, moves or cleans the mapping at its first two arguments */
    ROLE_CLONE,
    ROLE_EXEC,
    ROLE_PTRACE,
    ROLE_COUNT,
};

enum syscall_trait {
    TRAIT_FRAGILE = 1 << 0,   /* a wake-up with no handler makes it fail or stop short */
    TRAIT_READS_ALL = 1 << 1, /* it can wait until it has all that it was asked for */
    TRAIT_WRITES_ALL = 1 << 2,
    TRAIT_SENDS_FILES = 1 << 3, /* argument 1 is an ARG_MESSAGE, or else an array of mmsghdr */
    TRAIT_SOCKET = 1 << 4,      /* only for sockets or events: logged even without --sockets */
    TRAIT_STOPS = 1 << 5,       /* never runs in the recorder */
    TRAIT_NO_RETURN = 1 << 6,   /* does not come back to its caller */
    TRAIT_MEMORY = 1 << 7,      /* changes mappings; MPI libraries rewrite these sites themselves */
    TRAIT_CONTROL = 1 << 8,     /* may change something that the recorder relies on */
    TRAIT_WAITS = 1 << 9,       /* does nothing but wait, and the kernel resumes it after a stop */
    TRAIT_TARGET_FIRST = 1 << 10, /* a copy that names its source second */
    TRAIT_SYNCS = 1 << 11,        /* every file, if it has no arguments */
    TRAIT_LISTS = 1 << 12,        /* a directory */
    TRAIT_HEX_RESULT = 1 << 13,   /* returns an address */
    TRAIT_OWNER_RESULT = 1 << 14, /* returns a user or a group */
    TRAIT_SKIPS_PATH = 1 << 15,   /* may succeed without having read it */
};

struct syscall {
    const char *name;
    uint8_t role;
    uint16_t traits;
    uint8_t arguments[CALL_ARGUMENTS];
};

static inline int syscall_row_number(int64_t number)
{
    return (uint64_t)number < SYSCALL_OUT_OF_RANGE ? (int)number : SYSCALL_OUT_OF_RANGE;
}

/* Never NULL. A number without a row gets one named like "syscall_500", with six ARG_HEX;
 * a number outside the table gets SYSCALL_OUT_OF_RANGE's. */
const struct syscall *syscall_row(int64_t number);
/* The index of the first argument of that type at or after `from`, or -1. */
int syscall_find_argument(const struct syscall *row, enum argument_type type, int from);
/* The flags, as stored, with which a call of ROLE_OPEN opened its file. */
int64_t call_open_flags(const struct call_record *call);
/* The mode that such a call asked for, which counts only if it made the file. */
int64_t call_open_mode(const struct call_record *call);
/* How many bytes a transfer asked for, or UNKNOWN. */
int64_t call_size_asked(const struct call_record *call);
/* The second path of a rename or a link, in full; or absent. It may be in `scratch`. */
struct text call_new_path(const struct call_record *call, struct buffer *scratch);

static inline bool role_moves_data(int role)
{
    return role == ROLE_READ || role == ROLE_WRITE || role == ROLE_COPY;
}

static inline bool result_is_error(int64_t result)
{
    return result < 0 && result >= -4095;
}

/* Whether the kernel will make a call with this result again. */
static inline bool result_is_restart(int64_t result)
{
    return result == -ERESTARTSYS || result == -ERESTARTNOINTR || result == -ERESTARTNOHAND ||
           result == -ERESTART_RESTARTBLOCK;
}

/* While a thread is traced, even a signal that it ignores wakes it. */
static inline bool result_is_wake_up(int64_t result)
{
    return result == -EINTR || result_is_restart(result);
}

/* For a call of TRAIT_SENDS_FILES. An mmsghdr starts with a msghdr. */
static inline int64_t messages_sent(const uint8_t types[CALL_ARGUMENTS], int64_t result)
{
    return types[1] == ARG_MESSAGE ? result >= 0 : result;
}
