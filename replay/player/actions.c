/* Makes the call that a step stands for. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "filters/arch/native.h"
#include "replay/player/player.h"

#define ATTRIBUTE_NAME "user.lanltrace"

enum {
    SCRATCH_SIZE = 64 << 10,
    LOCK_PATIENCE_SECONDS = 2,
};

static const struct manner {
    const char *verb;
    bool may_differ; /* it depends on more than the replay can make alike */
} manners[ACTIONS] = {
    [DO_EVICT] = {"drop from the cache", true},
    [DO_OPEN] = {"open"},
    [DO_CLOSE] = {"close"},
    [DO_SEEK] = {"seek in", true},
    [DO_SYNC] = {"sync"},
    [DO_SYNC_DATA] = {"sync"},
    [DO_SYNC_RANGE] = {"sync"},
    [DO_SYNC_ALL] = {"sync"},
    [DO_TRUNCATE] = {"truncate"},
    [DO_ALLOCATE] = {"allocate space for"},
    [DO_ADVISE] = {"advise on"},
    [DO_READ_AHEAD] = {"read ahead in"},
    [DO_SET_FLAGS] = {"set the flags of"},
    [DO_LOCK_RANGE] = {"lock"},
    [DO_LOCK_FILE] = {"lock"},
    [DO_LIST] = {"list"},
    [DO_STAT] = {"look up"},
    [DO_STAT_SYSTEM] = {"look up"},
    [DO_ACCESS] = {"look up"},
    [DO_READ_LINK] = {"read the link", true},
    [DO_SET_MODE] = {"set the mode of"},
    [DO_SET_OWNER] = {"set the owner of"},
    [DO_SET_TIMES] = {"set the times of"},
    [DO_GET_ATTRIBUTE] = {"get an attribute of", true},
    [DO_SET_ATTRIBUTE] = {"set an attribute of"},
    [DO_LIST_ATTRIBUTES] = {"list the attributes of", true},
    [DO_REMOVE_ATTRIBUTE] = {"remove an attribute of", true},
    [DO_MAKE_DIRECTORY] = {"make the directory"},
    [DO_MAKE_FILE] = {"make"},
    [DO_MAKE_SYMLINK] = {"make the link"},
    [DO_REMOVE] = {"remove"},
    [DO_RENAME] = {"rename"},
    [DO_LINK] = {"link"},
};

/* A stranger's run must not give others a way in, nor lock the replay out. */
static mode_t safe_mode(int64_t mode, mode_t least)
{
    return (mode & 0755) | least;
}

static void make_parents(const char *path)
{
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, 0755);
    }
}

/* The flags with which an open that has failed may work; or -1. */
static int mend_open(const char *path, int flags, int error)
{
    if (error == ENOENT) {
        make_parents(path);
        if (flags & O_DIRECTORY)
            mkdir(path, 0755);
        return flags & O_DIRECTORY ? flags : (flags & ~O_PATH) | O_CREAT;
    }
    return error == EEXIST   ? flags & ~O_EXCL
           : error == EINVAL ? flags & ~O_DIRECT
           : error == EISDIR ? O_RDONLY
           : error == ELOOP  ? flags & ~O_NOFOLLOW
                             : -1;
}

/* What the job opened must be open, even where a race has gone the other way here. */
static int open_file(struct player *player, const struct step *step)
{
    int flags = (int)open_flags_to_native(step->flags);
    int fd = open(step->path, flags, safe_mode(step->mode, 0600));
    if (!step->slot)
        return fd < 0 ? fd : close(fd);
    for (int tries = 0; fd < 0; tries++) {
        int error = errno;
        if (tries == 3 || (flags = mend_open(step->path, flags, error)) < 0)
            player_fail(player, "open", step->path, error);
        if (error != EISDIR)
            player_note_difference(player, "open", step->path, -error, 0);
        fd = open(step->path, flags, safe_mode(step->mode, 0600));
    }
    player->slots[step->slot] = (struct slot){fd, player->track, .path = step->path};
    return 0;
}

static int64_t seek(const struct player *player, struct slot *slot, const struct step *step)
{
    if (slot->opener != player->track)
        return lseek(slot->fd, 0, SEEK_CUR);
    if (step->mode == SEEK_END && (slot->position = lseek(slot->fd, 0, SEEK_END)) == step->offset)
        return 0;
    return slot->position = lseek(slot->fd, step->offset, SEEK_SET);
}

/* The plan leaves a lock free before its turn. Should it not be, SIGALRM ends the wait. */
static void limit_lock_wait(struct player *player, int seconds)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    if (!player->has_lock_timer) {
        event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
        if (timer_create(CLOCK_MONOTONIC, &event, &player->lock_timer) < 0)
            player_fail(player, "make a timer for the locks in", NULL, errno);
        player->has_lock_timer = true;
    }
    timer_settime(player->lock_timer, 0, &(struct itimerspec){{seconds, 0}, {seconds, 0}}, NULL);
}

static int lock(struct player *player, int fd, const struct step *step)
{
    bool is_flock = step->action == DO_LOCK_FILE;
    bool may_wait = is_flock ? !(step->mode & (LOCK_NB | LOCK_UN))
                             : (step->flags == F_SETLKW || step->flags == F_OFD_SETLKW) &&
                                   step->mode != F_UNLCK;
    if (may_wait)
        limit_lock_wait(player, LOCK_PATIENCE_SECONDS);
    struct flock range = {
        .l_type = (short)step->mode, .l_start = step->offset, .l_len = step->size};
    int result = is_flock ? flock(fd, (int)step->mode) : fcntl(fd, (int)step->flags, &range);
    int error = errno;
    if (may_wait)
        limit_lock_wait(player, 0);
    errno = error;
    return result;
}

static int evict(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return close(fd);
}

/* The actions that take either a descriptor or a path, and may need memory. */
static int64_t act_on_metadata(int fd, const char *path, const struct step *step)
{
    union {
        char bytes[SCRATCH_SIZE];
        struct stat file;
        struct statfs system;
    } scratch;
    size_t size = step->size < SCRATCH_SIZE ? step->size : SCRATCH_SIZE;
    switch (step->action) {
    case DO_LIST:
        return syscall(SYS_getdents64, fd, scratch.bytes, size);
    case DO_STAT:
        return path ? fstatat(AT_FDCWD, path, &scratch.file, (int)step->flags & AT_SYMLINK_NOFOLLOW)
                    : fstat(fd, &scratch.file);
    case DO_STAT_SYSTEM:
        return path ? statfs(path, &scratch.system) : fstatfs(fd, &scratch.system);
    case DO_ACCESS:
        return path ? access(path, F_OK) : fstat(fd, &scratch.file);
    case DO_READ_LINK:
        return readlinkat(fd, path ? path : "", scratch.bytes, PATH_MAX);
    case DO_SET_MODE: /* it may be a directory */
        return path ? chmod(path, safe_mode(step->mode, 0700))
                    : fchmod(fd, safe_mode(step->mode, 0700));
    case DO_SET_OWNER:
        return path ? lchown(path, -1, -1) : fchown(fd, -1, -1);
    case DO_SET_TIMES:
        return path ? utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW) : futimens(fd, NULL);
    case DO_GET_ATTRIBUTE:
        return path ? getxattr(path, ATTRIBUTE_NAME, scratch.bytes, size)
                    : fgetxattr(fd, ATTRIBUTE_NAME, scratch.bytes, size);
    case DO_SET_ATTRIBUTE:
        memset(scratch.bytes, 'x', size);
        return path ? setxattr(path, ATTRIBUTE_NAME, scratch.bytes, size, 0)
                    : fsetxattr(fd, ATTRIBUTE_NAME, scratch.bytes, size, 0);
    case DO_LIST_ATTRIBUTES:
        return path ? listxattr(path, scratch.bytes, size) : flistxattr(fd, scratch.bytes, size);
    default:
        return path ? removexattr(path, ATTRIBUTE_NAME) : fremovexattr(fd, ATTRIBUTE_NAME);
    }
}

static int change_name(const struct step *step)
{
    const char *path = step->path;
    switch (step->action) {
    case DO_MAKE_DIRECTORY:
        return mkdir(path, safe_mode(step->mode, 0700));
    case DO_MAKE_FILE: /* never a device or a pipe */
        return mknod(path, S_IFREG | safe_mode(step->mode, 0600), 0);
    case DO_MAKE_SYMLINK: /* wherever it is moved, it leads to its own directory */
        return symlink(".", path);
    case DO_REMOVE:
        return unlinkat(AT_FDCWD, path, (int)step->flags & AT_REMOVEDIR);
    case DO_RENAME:
        return renameat2(AT_FDCWD, path, AT_FDCWD, step->new_path, step->flags);
    default:
        return link(path, step->new_path);
    }
}

static int64_t perform(struct player *player, struct slot *slot, const struct step *step)
{
    int fd = step->slot ? slot->fd : AT_FDCWD;
    switch (step->action) {
    case DO_EVICT:
        return evict(step->path);
    case DO_OPEN:
        return open_file(player, step);
    case DO_CLOSE:
        return close(fd);
    case DO_SEEK:
        return seek(player, slot, step);
    case DO_SYNC:
        return fsync(fd);
    case DO_SYNC_DATA:
        return fdatasync(fd);
    case DO_SYNC_RANGE:
        return sync_file_range(fd, step->offset, step->size, step->mode);
    case DO_SYNC_ALL:
        return syncfs(player->company->directory_fd);
    case DO_TRUNCATE:
        return step->path ? truncate(step->path, step->size) : ftruncate(fd, step->size);
    case DO_ALLOCATE:
        return fallocate(fd, (int)step->mode, step->offset, step->size);
    case DO_ADVISE:
        return (errno = posix_fadvise(fd, step->offset, step->size, (int)step->mode)) ? -1 : 0;
    case DO_READ_AHEAD:
        return readahead(fd, step->offset, step->size);
    case DO_SET_FLAGS:
        return fcntl(fd, F_SETFL,
                     open_flags_to_native(step->flags) & (O_APPEND | O_DIRECT | O_NOATIME));
    case DO_LOCK_RANGE:
    case DO_LOCK_FILE:
        return lock(player, fd, step);
    default:
        return step->action < DO_MAKE_DIRECTORY ? act_on_metadata(fd, step->path, step)
                                                : change_name(step);
    }
}

/* After these, no time that follows would mean anything. */
static bool is_fatal(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EIO || error == EFBIG || error == EROFS ||
           error == ESTALE || error == EMFILE || error == ENFILE || error == ENOMEM;
}

static void make_call(struct player *player, const struct step *step)
{
    struct slot *slot = &player->slots[step->slot];
    int error = perform(player, slot, step) < 0 ? errno : 0;
    if (-error == step->expected)
        return;
    const struct manner *manner = &manners[step->action];
    const char *path = step->path || !step->slot ? step->path : slot->path;
    if (is_fatal(error) && step->action != DO_SET_ATTRIBUTE)
        player_fail(player, manner->verb, path, error);
    if (step->expected != ANY_RESULT && !manner->may_differ)
        player_note_difference(player, manner->verb, path, -error, step->expected);
}

void act(struct player *player, const struct step *step)
{
    if (step->action == DO_READ || step->action == DO_WRITE)
        transfer(player, step);
    else if (step->action == DO_SUBMIT)
        queue_submit(player, step);
    else if (step->action == DO_REAP)
        queue_reap(player, step->size);
    else if (step->action == DO_FILL)
        fill_input(player, step);
    else if (step->action != DO_NOTHING)
        make_call(player, step);
}
