#include "filters/flags.h"

#include <signal.h>

#include "common/base/memory.h"

enum {
    FIRST_REAL_TIME_SIGNAL = 32,
    LAST_SIGNAL = 64,
};

/* Values are written out, because a run must read the same whatever headers built the reader. */
/* clang-format off */
#define FLAG(value, name) {value, value, #name}
#define VALUE(value, name) {UINT32_MAX, (uint32_t)(value), #name}
#define FIELD(mask, value, name) {mask, value, #name}
#define NAMES(...) {__VA_ARGS__, {0}}
#define LIST(...) (const struct named_bits[])NAMES(__VA_ARGS__)
#define AT_LOOKUP_FLAGS FLAG(0x2000, AT_STATX_FORCE_SYNC), FLAG(0x4000, AT_STATX_DONT_SYNC), \
    FLAG(0x100, AT_SYMLINK_NOFOLLOW)
#define AT_PATH_FLAGS FLAG(0x400, AT_SYMLINK_FOLLOW), FLAG(0x800, AT_NO_AUTOMOUNT), \
    FLAG(0x1000, AT_EMPTY_PATH), FLAG(0x8000, AT_RECURSIVE)

const struct named_bits access_mode_names[] = NAMES(
    FIELD(03, 0, O_RDONLY), FIELD(03, 01, O_WRONLY), FIELD(03, 02, O_RDWR), FLAG(03, O_ACCMODE));
const struct named_bits open_flag_names[] = NAMES(
    FLAG(0100, O_CREAT), FLAG(0200, O_EXCL), FLAG(0400, O_NOCTTY), FLAG(01000, O_TRUNC),
    FLAG(02000, O_APPEND), FLAG(04000, O_NONBLOCK), FLAG(04010000, O_SYNC), FLAG(010000, O_DSYNC),
    FLAG(STORED_O_DIRECT, O_DIRECT), FLAG(STORED_O_LARGEFILE, O_LARGEFILE),
    FLAG(STORED_O_NOFOLLOW, O_NOFOLLOW), FLAG(01000000, O_NOATIME), FLAG(02000000, O_CLOEXEC),
    FLAG(010000000, O_PATH), FLAG(STORED_O_TMPFILE, O_TMPFILE),
    FLAG(STORED_O_DIRECTORY, O_DIRECTORY), FLAG(020000, FASYNC));
const struct named_bits descriptor_flag_names[] = NAMES(FLAG(1, FD_CLOEXEC));
const struct named_bits file_mode_names[] = NAMES(
    FIELD(0170000, 0100000, S_IFREG), FIELD(0170000, 040000, S_IFDIR),
    FIELD(0170000, 0120000, S_IFLNK), FIELD(0170000, 020000, S_IFCHR),
    FIELD(0170000, 060000, S_IFBLK), FIELD(0170000, 010000, S_IFIFO),
    FIELD(0170000, 0140000, S_IFSOCK), FLAG(04000, S_ISUID), FLAG(02000, S_ISGID),
    FLAG(01000, S_ISVTX));
const struct named_bits lock_type_names[] = NAMES(
    VALUE(0, F_RDLCK), VALUE(1, F_WRLCK), VALUE(2, F_UNLCK));
const struct named_bits resolve_flag_names[] = NAMES(
    FLAG(1, RESOLVE_NO_XDEV), FLAG(2, RESOLVE_NO_MAGICLINKS), FLAG(4, RESOLVE_NO_SYMLINKS),
    FLAG(8, RESOLVE_BENEATH), FLAG(0x10, RESOLVE_IN_ROOT), FLAG(0x20, RESOLVE_CACHED));
const struct named_bits request_names[] = NAMES(
    VALUE(0, IOCB_CMD_PREAD), VALUE(1, IOCB_CMD_PWRITE), VALUE(2, IOCB_CMD_FSYNC),
    VALUE(3, IOCB_CMD_FDSYNC), VALUE(5, IOCB_CMD_POLL), VALUE(6, IOCB_CMD_NOOP),
    VALUE(7, IOCB_CMD_PREADV), VALUE(8, IOCB_CMD_PWRITEV));
const struct named_bits signal_names[] = NAMES(
    VALUE(1, SIGHUP), VALUE(2, SIGINT), VALUE(3, SIGQUIT), VALUE(4, SIGILL), VALUE(5, SIGTRAP),
    VALUE(6, SIGABRT), VALUE(7, SIGBUS), VALUE(8, SIGFPE), VALUE(9, SIGKILL), VALUE(10, SIGUSR1),
    VALUE(11, SIGSEGV), VALUE(12, SIGUSR2), VALUE(13, SIGPIPE), VALUE(14, SIGALRM),
    VALUE(15, SIGTERM), VALUE(16, SIGSTKFLT), VALUE(17, SIGCHLD), VALUE(18, SIGCONT),
    VALUE(19, SIGSTOP), VALUE(20, SIGTSTP), VALUE(21, SIGTTIN), VALUE(22, SIGTTOU),
    VALUE(23, SIGURG), VALUE(24, SIGXCPU), VALUE(25, SIGXFSZ), VALUE(26, SIGVTALRM),
    VALUE(27, SIGPROF), VALUE(28, SIGWINCH), VALUE(29, SIGIO), VALUE(30, SIGPWR), VALUE(31, SIGSYS),
    VALUE(32, SIGRTMIN));

static const struct named_bits *const by_argument_type[] = {
    [ARG_AT_FLAGS] = LIST(AT_LOOKUP_FLAGS, FLAG(0x200, AT_REMOVEDIR), AT_PATH_FLAGS),
    [ARG_ACCESS_FLAGS] = LIST(FLAG(0x200, AT_EACCESS), AT_LOOKUP_FLAGS, AT_PATH_FLAGS),
    [ARG_HANDLE_FLAGS] = LIST(
        FLAG(1, AT_HANDLE_MNT_ID_UNIQUE), FLAG(2, AT_HANDLE_CONNECTABLE),
        FLAG(0x200, AT_HANDLE_FID), AT_LOOKUP_FLAGS, AT_PATH_FLAGS),
    [ARG_ACCESS_MODE] = LIST(VALUE(0, F_OK), FLAG(4, R_OK), FLAG(2, W_OK), FLAG(1, X_OK)),
    [ARG_WHENCE] = LIST(
        VALUE(0, SEEK_SET), VALUE(1, SEEK_CUR), VALUE(2, SEEK_END), VALUE(3, SEEK_DATA),
        VALUE(4, SEEK_HOLE)),
    [ARG_PROTECTION] = LIST(
        VALUE(0, PROT_NONE), FLAG(1, PROT_READ), FLAG(2, PROT_WRITE), FLAG(4, PROT_EXEC),
        FLAG(0x1000000, PROT_GROWSDOWN), FLAG(0x2000000, PROT_GROWSUP)),
    [ARG_MAP_FLAGS] = LIST(
        FIELD(0xf, 1, MAP_SHARED), FIELD(0xf, 2, MAP_PRIVATE), FIELD(0xf, 3, MAP_SHARED_VALIDATE),
        FLAG(0x10, MAP_FIXED), FLAG(0x20, MAP_ANONYMOUS), FLAG(0x4000, MAP_NORESERVE),
        FLAG(0x8000, MAP_POPULATE), FLAG(0x10000, MAP_NONBLOCK), FLAG(0x100, MAP_GROWSDOWN),
        FLAG(0x800, MAP_DENYWRITE), FLAG(0x1000, MAP_EXECUTABLE), FLAG(0x2000, MAP_LOCKED),
        FLAG(0x20000, MAP_STACK), FLAG(0x40000, MAP_HUGETLB), FLAG(0x80000, MAP_SYNC),
        FLAG(0x100000, MAP_FIXED_NOREPLACE)),
    [ARG_MSYNC_FLAGS] = LIST(FLAG(1, MS_ASYNC), FLAG(2, MS_INVALIDATE), FLAG(4, MS_SYNC)),
    [ARG_FCNTL_COMMAND] = LIST(
        VALUE(0, F_DUPFD), VALUE(1, F_GETFD), VALUE(2, F_SETFD), VALUE(3, F_GETFL),
        VALUE(4, F_SETFL), VALUE(5, F_GETLK), VALUE(6, F_SETLK), VALUE(7, F_SETLKW),
        VALUE(8, F_SETOWN), VALUE(9, F_GETOWN), VALUE(10, F_SETSIG), VALUE(11, F_GETSIG),
        VALUE(15, F_SETOWN_EX), VALUE(16, F_GETOWN_EX), VALUE(36, F_OFD_GETLK),
        VALUE(37, F_OFD_SETLK), VALUE(38, F_OFD_SETLKW), VALUE(1024, F_SETLEASE),
        VALUE(1025, F_GETLEASE), VALUE(1026, F_NOTIFY), VALUE(1030, F_DUPFD_CLOEXEC),
        VALUE(1031, F_SETPIPE_SZ), VALUE(1032, F_GETPIPE_SZ), VALUE(1033, F_ADD_SEALS),
        VALUE(1034, F_GET_SEALS), VALUE(1035, F_GET_RW_HINT), VALUE(1036, F_SET_RW_HINT),
        VALUE(1037, F_GET_FILE_RW_HINT), VALUE(1038, F_SET_FILE_RW_HINT)),
    [ARG_FLOCK_OPERATION] = LIST(
        FLAG(1, LOCK_SH), FLAG(2, LOCK_EX), FLAG(4, LOCK_NB), FLAG(8, LOCK_UN)),
    [ARG_FALLOCATE_MODE] = LIST(
        FLAG(1, FALLOC_FL_KEEP_SIZE), FLAG(2, FALLOC_FL_PUNCH_HOLE),
        FLAG(8, FALLOC_FL_COLLAPSE_RANGE), FLAG(0x10, FALLOC_FL_ZERO_RANGE),
        FLAG(0x20, FALLOC_FL_INSERT_RANGE), FLAG(0x40, FALLOC_FL_UNSHARE_RANGE)),
    [ARG_FADVICE] = LIST(
        VALUE(0, POSIX_FADV_NORMAL), VALUE(1, POSIX_FADV_RANDOM), VALUE(2, POSIX_FADV_SEQUENTIAL),
        VALUE(3, POSIX_FADV_WILLNEED), VALUE(4, POSIX_FADV_DONTNEED), VALUE(5, POSIX_FADV_NOREUSE)),
    [ARG_SYNC_RANGE_FLAGS] = LIST(
        FLAG(1, SYNC_FILE_RANGE_WAIT_BEFORE), FLAG(2, SYNC_FILE_RANGE_WRITE),
        FLAG(4, SYNC_FILE_RANGE_WAIT_AFTER)),
    [ARG_RENAME_FLAGS] = LIST(
        FLAG(1, RENAME_NOREPLACE), FLAG(2, RENAME_EXCHANGE), FLAG(4, RENAME_WHITEOUT)),
    [ARG_XATTR_FLAGS] = LIST(FLAG(1, XATTR_CREATE), FLAG(2, XATTR_REPLACE)),
    [ARG_RW_FLAGS] = LIST(
        FLAG(1, RWF_HIPRI), FLAG(2, RWF_DSYNC), FLAG(4, RWF_SYNC), FLAG(8, RWF_NOWAIT),
        FLAG(0x10, RWF_APPEND), FLAG(0x20, RWF_NOAPPEND), FLAG(0x40, RWF_ATOMIC),
        FLAG(0x80, RWF_DONTCACHE)),
    [ARG_SPLICE_FLAGS] = LIST(
        FLAG(1, SPLICE_F_MOVE), FLAG(2, SPLICE_F_NONBLOCK), FLAG(4, SPLICE_F_MORE),
        FLAG(8, SPLICE_F_GIFT)),
    [ARG_STATX_MASK] = LIST(
        FLAG(0xfff, STATX_ALL), FLAG(0x7ff, STATX_BASIC_STATS), FLAG(1, STATX_TYPE),
        FLAG(2, STATX_MODE), FLAG(4, STATX_NLINK), FLAG(8, STATX_UID), FLAG(0x10, STATX_GID),
        FLAG(0x20, STATX_ATIME), FLAG(0x40, STATX_MTIME), FLAG(0x80, STATX_CTIME),
        FLAG(0x100, STATX_INO), FLAG(0x200, STATX_SIZE), FLAG(0x400, STATX_BLOCKS),
        FLAG(0x800, STATX_BTIME), FLAG(0x1000, STATX_MNT_ID), FLAG(0x2000, STATX_DIOALIGN)),
};

static const struct named_bits sender_codes[] = NAMES(
    VALUE(0, SI_USER), VALUE(128, SI_KERNEL), VALUE(-1, SI_QUEUE), VALUE(-2, SI_TIMER),
    VALUE(-3, SI_MESGQ), VALUE(-4, SI_ASYNCIO), VALUE(-5, SI_SIGIO), VALUE(-6, SI_TKILL));

static const struct named_bits *const codes_by_signal[] = {
    [SIGILL] = LIST(VALUE(1, ILL_ILLOPC), VALUE(2, ILL_ILLOPN), VALUE(5, ILL_PRVOPC)),
    [SIGTRAP] = LIST(VALUE(1, TRAP_BRKPT), VALUE(2, TRAP_TRACE)),
    [SIGBUS] = LIST(VALUE(1, BUS_ADRALN), VALUE(2, BUS_ADRERR), VALUE(3, BUS_OBJERR)),
    [SIGFPE] = LIST(
        VALUE(1, FPE_INTDIV), VALUE(2, FPE_INTOVF), VALUE(3, FPE_FLTDIV), VALUE(4, FPE_FLTOVF),
        VALUE(5, FPE_FLTUND), VALUE(6, FPE_FLTRES), VALUE(7, FPE_FLTINV)),
    [SIGSEGV] = LIST(VALUE(1, SEGV_MAPERR), VALUE(2, SEGV_ACCERR)),
    [SIGCHLD] = LIST(
        VALUE(1, CLD_EXITED), VALUE(2, CLD_KILLED), VALUE(3, CLD_DUMPED), VALUE(4, CLD_TRAPPED),
        VALUE(5, CLD_STOPPED), VALUE(6, CLD_CONTINUED)),
};

static const char *const errno_names[] = {
    [1] = "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF",
    "ECHILD", "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST", "EXDEV",
    "ENODEV", "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE", "ENOTTY", "ETXTBSY", "EFBIG",
    "ENOSPC", "ESPIPE", "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE", "EDEADLK", "ENAMETOOLONG",
    "ENOLCK", "ENOSYS", "ENOTEMPTY", "ELOOP", [42] = "ENOMSG", "EIDRM", "ECHRNG", "EL2NSYNC",
    "EL3HLT", "EL3RST", "ELNRNG", "EUNATCH", "ENOCSI", "EL2HLT", "EBADE", "EBADR", "EXFULL",
    "ENOANO", "EBADRQC", "EBADSLT", [59] = "EBFONT", "ENOSTR", "ENODATA", "ETIME", "ENOSR",
    "ENONET", "ENOPKG", "EREMOTE", "ENOLINK", "EADV", "ESRMNT", "ECOMM", "EPROTO", "EMULTIHOP",
    "EDOTDOT", "EBADMSG", "EOVERFLOW", "ENOTUNIQ", "EBADFD", "EREMCHG", "ELIBACC", "ELIBBAD",
    "ELIBSCN", "ELIBMAX", "ELIBEXEC", "EILSEQ", "ERESTART", "ESTRPIPE", "EUSERS", "ENOTSOCK",
    "EDESTADDRREQ", "EMSGSIZE", "EPROTOTYPE", "ENOPROTOOPT", "EPROTONOSUPPORT", "ESOCKTNOSUPPORT",
    "EOPNOTSUPP", "EPFNOSUPPORT", "EAFNOSUPPORT", "EADDRINUSE", "EADDRNOTAVAIL", "ENETDOWN",
    "ENETUNREACH", "ENETRESET", "ECONNABORTED", "ECONNRESET", "ENOBUFS", "EISCONN", "ENOTCONN",
    "ESHUTDOWN", "ETOOMANYREFS", "ETIMEDOUT", "ECONNREFUSED", "EHOSTDOWN", "EHOSTUNREACH",
    "EALREADY", "EINPROGRESS", "ESTALE", "EUCLEAN", "ENOTNAM", "ENAVAIL", "EISNAM", "EREMOTEIO",
    "EDQUOT", "ENOMEDIUM", "EMEDIUMTYPE", "ECANCELED", "ENOKEY", "EKEYEXPIRED", "EKEYREVOKED",
    "EKEYREJECTED", "EOWNERDEAD", "ENOTRECOVERABLE", "ERFKILL", "EHWPOISON", [512] = "ERESTARTSYS",
    "ERESTARTNOINTR", "ERESTARTNOHAND", [516] = "ERESTART_RESTARTBLOCK", [524] = "ENOTSUPP"};
/* clang-format on */

const struct named_bits *argument_names(enum argument_type type)
{
    return type < COUNT_OF(by_argument_type) ? by_argument_type[type] : NULL;
}

const struct named_bits *signal_code_names(int64_t signal, int64_t code)
{
    bool own = code > 0 && code < SI_KERNEL && (uint64_t)signal < COUNT_OF(codes_by_signal);
    return own && codes_by_signal[signal] ? codes_by_signal[signal] : sender_codes;
}

uint32_t put_name_prefixes(struct buffer *buffer, const struct named_bits *names, uint32_t value)
{
    for (uint32_t named = 0; names->name; names++) {
        if ((value & names->mask) != names->value || named & names->mask)
            continue;
        put_string(buffer, names->name);
        put_char(buffer, '|');
        named |= names->mask;
        value &= ~names->mask;
    }
    return value;
}

void put_names(struct buffer *buffer, const struct named_bits *names, uint32_t value)
{
    size_t start = buffer->size;
    uint32_t rest = put_name_prefixes(buffer, names, value);
    if (rest || buffer->size == start)
        put_hex(buffer, rest);
    else
        buffer->size--;
}

void put_signal(struct buffer *buffer, int64_t signal)
{
    if (signal > FIRST_REAL_TIME_SIGNAL && signal <= LAST_SIGNAL) {
        put_string(buffer, "SIGRT_");
        put_signed(buffer, signal - FIRST_REAL_TIME_SIGNAL);
    } else if (signal > 0 && signal <= LAST_SIGNAL) {
        put_names(buffer, signal_names, signal);
    } else {
        put_signed(buffer, signal);
    }
}

void put_errno(struct buffer *buffer, int64_t number)
{
    const char *name = (uint64_t)number < COUNT_OF(errno_names) ? errno_names[number] : NULL;
    put_string(buffer, name ? name : "ERRNO_");
    if (!name)
        put_signed(buffer, number);
}
