#include "reports/text/names.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/base/memory.h"

/* clang-format off */
#define FLAG(name) {name, name, #name}
#define VALUE(name) {UINT32_MAX, (uint32_t)(name), #name}
#define FIELD(mask, name) {mask, name, #name}
/* For names that the headers of some supported systems lack, or define as 0. */
#define FLAG_AS(value, name) {value, value, #name}
#define VALUE_AS(value, name) {UINT32_MAX, value, #name}
#define NAMES(...) {__VA_ARGS__, {0}}
#define LIST(...) (const struct named_bits[])NAMES(__VA_ARGS__)

const struct named_bits access_mode_names[] = NAMES(
    FIELD(O_ACCMODE, O_RDONLY), FIELD(O_ACCMODE, O_WRONLY), FIELD(O_ACCMODE, O_RDWR),
    FLAG(O_ACCMODE));
const struct named_bits open_flag_names[] = NAMES(
    FLAG(O_CREAT), FLAG(O_EXCL), FLAG(O_NOCTTY), FLAG(O_TRUNC), FLAG(O_APPEND), FLAG(O_NONBLOCK),
    FLAG(O_SYNC), FLAG(O_DSYNC), FLAG(O_DIRECT), FLAG_AS(0100000, O_LARGEFILE), FLAG(O_NOFOLLOW),
    FLAG(O_NOATIME), FLAG(O_CLOEXEC), FLAG(O_PATH), FLAG(O_TMPFILE), FLAG(O_DIRECTORY),
    FLAG(FASYNC));
const struct named_bits descriptor_flag_names[] = NAMES(FLAG(FD_CLOEXEC));
const struct named_bits file_mode_names[] = NAMES(
    FIELD(S_IFMT, S_IFREG), FIELD(S_IFMT, S_IFDIR), FIELD(S_IFMT, S_IFLNK), FIELD(S_IFMT, S_IFCHR),
    FIELD(S_IFMT, S_IFBLK), FIELD(S_IFMT, S_IFIFO), FIELD(S_IFMT, S_IFSOCK), FLAG(S_ISUID),
    FLAG(S_ISGID), FLAG(S_ISVTX));
const struct named_bits lock_type_names[] = NAMES(VALUE(F_RDLCK), VALUE(F_WRLCK), VALUE(F_UNLCK));
const struct named_bits resolve_flag_names[] = NAMES(
    FLAG_AS(1, RESOLVE_NO_XDEV), FLAG_AS(2, RESOLVE_NO_MAGICLINKS), FLAG_AS(4, RESOLVE_NO_SYMLINKS),
    FLAG_AS(8, RESOLVE_BENEATH), FLAG_AS(0x10, RESOLVE_IN_ROOT), FLAG_AS(0x20, RESOLVE_CACHED));
const struct named_bits request_names[] = NAMES(
    VALUE(IOCB_CMD_PREAD), VALUE(IOCB_CMD_PWRITE), VALUE(IOCB_CMD_FSYNC), VALUE(IOCB_CMD_FDSYNC),
    VALUE_AS(5, IOCB_CMD_POLL), VALUE(IOCB_CMD_NOOP), VALUE(IOCB_CMD_PREADV), VALUE(IOCB_CMD_PWRITEV));
static const struct named_bits signal_names[] = NAMES(
    VALUE(SIGHUP), VALUE(SIGINT), VALUE(SIGQUIT), VALUE(SIGILL), VALUE(SIGTRAP), VALUE(SIGABRT),
    VALUE(SIGBUS), VALUE(SIGFPE), VALUE(SIGKILL), VALUE(SIGUSR1), VALUE(SIGSEGV), VALUE(SIGUSR2),
    VALUE(SIGPIPE), VALUE(SIGALRM), VALUE(SIGTERM), VALUE(SIGSTKFLT), VALUE(SIGCHLD),
    VALUE(SIGCONT), VALUE(SIGSTOP), VALUE(SIGTSTP), VALUE(SIGTTIN), VALUE(SIGTTOU), VALUE(SIGURG),
    VALUE(SIGXCPU), VALUE(SIGXFSZ), VALUE(SIGVTALRM), VALUE(SIGPROF), VALUE(SIGWINCH), VALUE(SIGIO),
    VALUE(SIGPWR), VALUE(SIGSYS), {UINT32_MAX, __SIGRTMIN, "SIGRTMIN"});

static const struct named_bits *const by_argument_type[] = {
    [ARG_AT_FLAGS] = LIST(
        FLAG(AT_STATX_FORCE_SYNC), FLAG(AT_STATX_DONT_SYNC), FLAG(AT_SYMLINK_NOFOLLOW),
        FLAG(AT_REMOVEDIR), FLAG(AT_SYMLINK_FOLLOW), FLAG(AT_NO_AUTOMOUNT), FLAG(AT_EMPTY_PATH),
        FLAG_AS(0x8000, AT_RECURSIVE)),
    [ARG_ACCESS_MODE] = LIST(VALUE(F_OK), FLAG(R_OK), FLAG(W_OK), FLAG(X_OK)),
    [ARG_WHENCE] = LIST(
        VALUE(SEEK_SET), VALUE(SEEK_CUR), VALUE(SEEK_END), VALUE(SEEK_DATA), VALUE(SEEK_HOLE)),
    [ARG_PROTECTION] = LIST(
        VALUE(PROT_NONE), FLAG(PROT_READ), FLAG(PROT_WRITE), FLAG(PROT_EXEC), FLAG(PROT_GROWSDOWN),
        FLAG(PROT_GROWSUP)),
    [ARG_MAP_FLAGS] = LIST(
        FIELD(MAP_TYPE, MAP_SHARED), FIELD(MAP_TYPE, MAP_PRIVATE),
        FIELD(MAP_TYPE, MAP_SHARED_VALIDATE), FLAG(MAP_FIXED), FLAG(MAP_ANONYMOUS),
        FLAG(MAP_NORESERVE), FLAG(MAP_POPULATE), FLAG(MAP_NONBLOCK), FLAG(MAP_GROWSDOWN),
        FLAG(MAP_DENYWRITE), FLAG(MAP_EXECUTABLE), FLAG(MAP_LOCKED), FLAG(MAP_STACK),
        FLAG(MAP_HUGETLB), FLAG(MAP_SYNC), FLAG(MAP_FIXED_NOREPLACE)),
    [ARG_MSYNC_FLAGS] = LIST(FLAG(MS_ASYNC), FLAG(MS_INVALIDATE), FLAG(MS_SYNC)),
    [ARG_FCNTL_COMMAND] = LIST(
        VALUE(F_DUPFD), VALUE(F_GETFD), VALUE(F_SETFD), VALUE(F_GETFL), VALUE(F_SETFL),
        VALUE(F_GETLK), VALUE(F_SETLK), VALUE(F_SETLKW), VALUE(F_SETOWN), VALUE(F_GETOWN),
        VALUE(F_SETSIG), VALUE(F_GETSIG), VALUE(F_SETOWN_EX), VALUE(F_GETOWN_EX),
        VALUE(F_OFD_GETLK), VALUE(F_OFD_SETLK), VALUE(F_OFD_SETLKW), VALUE(F_SETLEASE),
        VALUE(F_GETLEASE), VALUE(F_NOTIFY), VALUE(F_DUPFD_CLOEXEC), VALUE(F_SETPIPE_SZ),
        VALUE(F_GETPIPE_SZ), VALUE(F_ADD_SEALS), VALUE(F_GET_SEALS)),
    [ARG_FLOCK_OPERATION] = LIST(FLAG(LOCK_SH), FLAG(LOCK_EX), FLAG(LOCK_NB), FLAG(LOCK_UN)),
    [ARG_FALLOCATE_MODE] = LIST(
        FLAG(FALLOC_FL_KEEP_SIZE), FLAG(FALLOC_FL_PUNCH_HOLE), FLAG(FALLOC_FL_COLLAPSE_RANGE),
        FLAG(FALLOC_FL_ZERO_RANGE), FLAG(FALLOC_FL_INSERT_RANGE), FLAG(FALLOC_FL_UNSHARE_RANGE)),
    [ARG_FADVICE] = LIST(
        VALUE(POSIX_FADV_NORMAL), VALUE(POSIX_FADV_RANDOM), VALUE(POSIX_FADV_SEQUENTIAL),
        VALUE(POSIX_FADV_WILLNEED), VALUE(POSIX_FADV_DONTNEED), VALUE(POSIX_FADV_NOREUSE)),
    [ARG_SYNC_RANGE_FLAGS] = LIST(
        FLAG(SYNC_FILE_RANGE_WAIT_BEFORE), FLAG(SYNC_FILE_RANGE_WRITE),
        FLAG(SYNC_FILE_RANGE_WAIT_AFTER)),
    [ARG_RENAME_FLAGS] = LIST(FLAG(RENAME_NOREPLACE), FLAG(RENAME_EXCHANGE), FLAG(RENAME_WHITEOUT)),
    [ARG_XATTR_FLAGS] = LIST(FLAG(XATTR_CREATE), FLAG(XATTR_REPLACE)),
    [ARG_RW_FLAGS] = LIST(
        FLAG(RWF_HIPRI), FLAG(RWF_DSYNC), FLAG(RWF_SYNC), FLAG(RWF_NOWAIT), FLAG(RWF_APPEND),
        FLAG_AS(0x20, RWF_NOAPPEND)),
    [ARG_SPLICE_FLAGS] = LIST(
        FLAG(SPLICE_F_MOVE), FLAG(SPLICE_F_NONBLOCK), FLAG(SPLICE_F_MORE), FLAG(SPLICE_F_GIFT)),
    [ARG_STATX_MASK] = LIST(
        FLAG(STATX_ALL), FLAG(STATX_BASIC_STATS), FLAG(STATX_TYPE), FLAG(STATX_MODE),
        FLAG(STATX_NLINK), FLAG(STATX_UID), FLAG(STATX_GID), FLAG(STATX_ATIME), FLAG(STATX_MTIME),
        FLAG(STATX_CTIME), FLAG(STATX_INO), FLAG(STATX_SIZE), FLAG(STATX_BLOCKS), FLAG(STATX_BTIME),
        FLAG_AS(0x1000, STATX_MNT_ID), FLAG_AS(0x2000, STATX_DIOALIGN)),
};

static const struct named_bits sender_codes[] = NAMES(
    VALUE(SI_USER), VALUE(SI_KERNEL), VALUE(SI_QUEUE), VALUE(SI_TIMER), VALUE(SI_MESGQ),
    VALUE(SI_ASYNCIO), VALUE(SI_SIGIO), VALUE(SI_TKILL));

static const struct named_bits *const codes_by_signal[] = {
    [SIGILL] = LIST(VALUE(ILL_ILLOPC), VALUE(ILL_ILLOPN), VALUE(ILL_PRVOPC)),
    [SIGTRAP] = LIST(VALUE(TRAP_BRKPT), VALUE(TRAP_TRACE)),
    [SIGBUS] = LIST(VALUE(BUS_ADRALN), VALUE(BUS_ADRERR), VALUE(BUS_OBJERR)),
    [SIGFPE] = LIST(
        VALUE(FPE_INTDIV), VALUE(FPE_INTOVF), VALUE(FPE_FLTDIV), VALUE(FPE_FLTOVF),
        VALUE(FPE_FLTUND), VALUE(FPE_FLTRES), VALUE(FPE_FLTINV)),
    [SIGSEGV] = LIST(VALUE(SEGV_MAPERR), VALUE(SEGV_ACCERR)),
    [SIGCHLD] = LIST(
        VALUE(CLD_EXITED), VALUE(CLD_KILLED), VALUE(CLD_DUMPED), VALUE(CLD_TRAPPED),
        VALUE(CLD_STOPPED), VALUE(CLD_CONTINUED)),
};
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
    if (signal > __SIGRTMIN && signal < NSIG) {
        put_string(buffer, "SIGRT_");
        put_signed(buffer, signal - __SIGRTMIN);
    } else if (signal > 0 && signal < NSIG) {
        put_names(buffer, signal_names, signal);
    } else {
        put_signed(buffer, signal);
    }
}

void put_errno(struct buffer *buffer, int64_t number)
{
    const char *name = errno_name(number);
    put_string(buffer, name ? name : "ERRNO_");
    if (!name)
        put_signed(buffer, number);
}
