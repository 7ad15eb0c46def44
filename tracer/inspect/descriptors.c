#include "tracer/inspect/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tracer/inspect/proc.h"

enum {
    /* More calls than an MPI library makes on the launcher's socket before it writes there. */
    SOCKET_LOOKS = 12
};

struct descriptor_state {
    int64_t position;
    int flags;
};

static struct descriptor_state read_state(pid_t tid, int fd)
{
    char path[PROC_PATH_SIZE];
    char text[128];
    if (proc_read(proc_path(path, tid, "fdinfo/%d", fd), text, sizeof text) <= 0)
        return (struct descriptor_state){UNKNOWN, 0};
    return (struct descriptor_state){(int64_t)proc_field(text, "pos:", 10),
                                     (int)proc_field(text, "flags:", 8)};
}

/* Asks only for what is cached, so that a network file system sees no extra request. */
static struct statx read_type(pid_t tid, int fd)
{
    char path[PROC_PATH_SIZE];
    struct statx status = {0};
    statx(AT_FDCWD, proc_path(path, tid, "fd/%d", fd), AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    return status;
}

static bool starts_with(struct text text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static struct open_file *describe_link(const char *link, int flags)
{
    char name[PATH_MAX];
    ssize_t size = readlink(link, name, sizeof name);
    return size < 0 ? NULL : open_file_create((struct text){name, size}, flags);
}

struct open_file *descriptor_describe(pid_t tid, int fd)
{
    struct descriptor_state state = read_state(tid, fd);
    char path[PROC_PATH_SIZE];
    struct open_file *file = describe_link(proc_path(path, tid, "fd/%d", fd), state.flags);
    if (!file)
        return NULL;
    file->foreign = true;
    file->position = state.position;
    if (starts_with(file->name, "socket:") || starts_with(file->name, "anon_inode:"))
        file->kind = FILE_TRAFFIC;
    else if (starts_with(file->name, "pipe:"))
        file->kind = FILE_STREAM;
    if (starts_with(file->name, "socket:"))
        file->looks_left = SOCKET_LOOKS;
    return file;
}

struct open_file *descriptor_describe_working_directory(pid_t tid)
{
    char path[PROC_PATH_SIZE];
    return describe_link(proc_path(path, tid, "cwd"), O_RDONLY);
}

bool descriptor_is_open(pid_t tid, int fd)
{
    char path[PROC_PATH_SIZE];
    struct stat link;
    return lstat(proc_path(path, tid, "fd/%d", fd), &link) == 0;
}

enum inheritance descriptor_inheritance(pid_t parent, pid_t child, int fd)
{
    if (syscall(SYS_kcmp, parent, child, KCMP_FILE, fd, fd) == 0)
        return INHERITED_SAME;
    return descriptor_is_open(child, fd) ? INHERITED_UNKNOWN : INHERITED_NOTHING;
}

bool descriptor_blocks(pid_t tid, int fd)
{
    return !(read_state(tid, fd).flags & O_NONBLOCK);
}

mode_t descriptor_type(pid_t tid, int fd)
{
    return read_type(tid, fd).stx_mode & S_IFMT;
}

static bool is_memory_device(struct statx status)
{
    return S_ISCHR(status.stx_mode) && status.stx_rdev_major == MEM_MAJOR;
}

bool descriptor_is_memory_device(pid_t tid, int fd)
{
    return is_memory_device(read_type(tid, fd));
}

int64_t descriptor_position(pid_t tid, int fd)
{
    int64_t position = read_state(tid, fd).position;
    if (position != 0)
        return position;
    /* fdinfo says 0 also where lseek would fail. */
    struct statx status = read_type(tid, fd);
    bool stream =
        S_ISFIFO(status.stx_mode) || (S_ISCHR(status.stx_mode) && !is_memory_device(status));
    return stream ? -ESPIPE : 0;
}

bool descriptor_is_stream_socket(pid_t tid, int fd)
{
    char path[PROC_PATH_SIZE];
    char protocol[32] = "";
    getxattr(proc_path(path, tid, "fd/%d", fd), "system.sockprotoname", protocol,
             sizeof protocol - 1);
    return starts_with(text_of(protocol), "TCP") || strcmp(protocol, "UNIX-STREAM") == 0;
}
