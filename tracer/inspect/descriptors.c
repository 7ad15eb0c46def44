#include "tracer/inspect/descriptors.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <linux/major.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/launch/proc.h"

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

static struct open_file *describe_link(const char *link, int flags)
{
    char name[PATH_MAX];
    ssize_t size = readlink(link, name, sizeof name);
    if (size < 0)
        return errno == ENAMETOOLONG ? open_file_create((struct text){0}, flags) : NULL;
    return open_file_create((struct text){name, size}, flags);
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
    if (text_starts_with(file->name, "socket:") || text_starts_with(file->name, "anon_inode:"))
        file->kind = FILE_TRAFFIC;
    else if (text_starts_with(file->name, "pipe:"))
        file->kind = FILE_STREAM;
    if (text_starts_with(file->name, "socket:"))
        file->looks_left = SOCKET_LOOKS;
    return file;
}

struct open_file *descriptor_describe_working_directory(pid_t tid)
{
    char path[PROC_PATH_SIZE];
    return describe_link(proc_path(path, tid, "cwd"), O_RDONLY);
}

int descriptor_handle_flags(void)
{
    static int flags = -1;
    if (flags < 0) {
        struct file_handle none = {0};
        int mount;
        name_to_handle_at(-1, "", &none, &mount, AT_EMPTY_PATH | HANDLE_ONLY_IDENTIFIES);
        flags = errno == EINVAL ? 0 : HANDLE_ONLY_IDENTIFIES;
    }
    return flags;
}

void descriptor_probe(pid_t tid, int fd, struct file_probe *probe)
{
    char path[PROC_PATH_SIZE];
    union handle_buffer buffer = {.handle.handle_bytes = MAX_HANDLE_SZ};
    bool has_handle =
        name_to_handle_at(AT_FDCWD, proc_path(path, tid, "fd/%d", fd), &buffer.handle,
                          &probe->mount, AT_SYMLINK_FOLLOW | descriptor_handle_flags()) == 0;
    probe->handle = has_handle ? handle_hash(&buffer.handle) : 0;
    probe->mount = has_handle ? probe->mount : NO_MOUNT;
    ssize_t size = readlink(path, probe->name, sizeof probe->name);
    probe->name_size = size < 0 ? -errno : (int32_t)size;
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

mode_t path_type(pid_t tid, struct text path)
{
    char *whole =
        format_string("/proc/%d/root%.*s", tid, (int)path.size, path.size ? path.data : "");
    struct statx status = {0};
    statx(AT_FDCWD, whole, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    free(whole);
    return status.stx_mode & S_IFMT;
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

/* Its line there ends with its type, its state and its inode, and perhaps a path. */
static bool is_listed_as_stream(pid_t tid, int fd)
{
    char path[PROC_PATH_SIZE], ending[48];
    struct stat status = {0};
    stat(proc_path(path, tid, "fd/%d", fd), &status);
    char *table = read_whole_file(proc_path(path, tid, "net/unix"), &(size_t){0});
    int size = snprintf(ending, sizeof ending, " 0001 03 %5lu", (unsigned long)status.st_ino);
    const char *at = table;
    while (at && (at = strstr(at, ending)) && !isspace((unsigned char)at[size]))
        at += size;
    bool is_listed = at;
    free(table);
    return is_listed;
}

bool descriptor_is_stream_socket(pid_t tid, int fd)
{
    char path[PROC_PATH_SIZE];
    char protocol[32] = "";
    getxattr(proc_path(path, tid, "fd/%d", fd), "system.sockprotoname", protocol,
             sizeof protocol - 1);
    if (strcmp(protocol, "UNIX") == 0) /* before Linux 5.15, streams too have that name */
        return is_listed_as_stream(tid, fd);
    return text_starts_with(text_of(protocol), "TCP") || strcmp(protocol, "UNIX-STREAM") == 0;
}
