/* The syscall table: one row drives the filter, the descriptor model, the recorder and the text. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/format/record.h"

enum {
    SYSCALL_LIMIT = 512,
    /* Two rows that no real call has. They are counted, never logged. */
    SYSCALL_OUT_OF_RANGE = SYSCALL_LIMIT - 2,
    SYSCALL_FOREIGN = SYSCALL_LIMIT - 1, /* any 32-bit call */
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
    ARG_BUFFER, /* an address of no interest: 0 for NULL, else 1 */
    ARG_FD,     /* text: its name, left out when the record's own fd and path say it */
    ARG_DIRFD,  /* text: its name, or the working directory for AT_FDCWD */
    /* Where a transfer starts, less the record's offset unless that is UNKNOWN: so mostly 0. */
    ARG_POSITION,
    ARG_IOVEC, /* the sum of the lengths, or UNKNOWN; the next argument is the count */
    ARG_MODE,
    ARG_OPEN_FLAGS,
    ARG_AT_FLAGS,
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
    WORKING_DIRECTORY_TEXT = CALL_ARGUMENTS - 1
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
    ROLE_UNSHARE,
    ROLE_AIO_SUBMIT,
    ROLE_AIO_REAP,
    ROLE_AIO_DESTROY,
    ROLE_URING,
    ROLE_MAP,
    ROLE_CLONE,
    ROLE_EXEC,
    ROLE_PTRACE,
    ROLE_COUNT,
};

enum syscall_trait {
    TRAIT_SOCKET = 1 << 0,     /* only for sockets or events: logged even without --sockets */
    TRAIT_FRAGILE = 1 << 1,    /* a wake-up with no handler makes it fail or stop short */
    TRAIT_STOPS = 1 << 2,      /* never runs in the recorder */
    TRAIT_NO_RETURN = 1 << 3,  /* does not come back to its caller */
    TRAIT_MEMORY = 1 << 4,     /* changes mappings; MPI libraries rewrite these sites themselves */
    TRAIT_CONTROL = 1 << 5,    /* may change something that the recorder relies on */
    TRAIT_HEX_RESULT = 1 << 6, /* returns an address */
};

struct syscall {
    const char *name;
    uint8_t role;
    uint8_t traits;
    uint8_t arguments[CALL_ARGUMENTS];
};

static inline int syscall_row_number(int64_t number)
{
    return (uint64_t)number < SYSCALL_OUT_OF_RANGE ? (int)number : SYSCALL_OUT_OF_RANGE;
}

/* Never NULL. A number without a row gets one named like "syscall_470", with six ARG_HEX;
 * a number outside the table gets SYSCALL_OUT_OF_RANGE's. */
const struct syscall *syscall_row(int64_t number);
/* The index of the first argument of that type at or after `from`, or -1. */
int syscall_find_argument(const struct syscall *row, enum argument_type type, int from);
/* The number of the call with this name, or -1. */
int syscall_number(const char *name);
/* "ENOENT", "ERESTARTSYS"; NULL for a number without a name. */
const char *errno_name(int64_t number);

static inline bool result_is_error(int64_t result)
{
    return result < 0 && result >= -4095;
}
