/* Makes calls with the flags and structures that a .trace decodes, to compare with strace.
 * Their results do not matter. They come after a call of sync_file_range on descriptor -1. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ODD_NAME "a \"<b>\"\n\t\\\0011\xff"

static void use_descriptor(int fd)
{
    char bytes[16] = "";
    struct stat status;
    syscall(SYS_write, fd, bytes, sizeof bytes);
    syscall(SYS_pread64, fd, bytes, 8, 4);
    lseek(fd, -2, SEEK_END);
    syscall(SYS_read, fd, bytes, sizeof bytes);
    fstat(fd, &status);
    fcntl(fd, F_GETFL);
    fcntl(fd, F_GETFD);
    fcntl(fd, F_SETFD, 0);
    fcntl(fd, F_SETFL, O_APPEND | O_NONBLOCK);
    fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = 1, .l_len = 2});
    close(fcntl(fd, F_DUPFD_CLOEXEC, 20));
    close(dup2(fd, 21));
    flock(fd, LOCK_EX | LOCK_NB);
    fallocate(fd, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, 0, 4);
    posix_fadvise(fd, 0, 8, POSIX_FADV_DONTNEED);
    sync_file_range(fd, 0, 8, SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    syscall(SYS_mmap, NULL, 0L, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 4096L);
    syscall(SYS_ftruncate, fd, 100);
    fchmod(fd, 04750);
    fdatasync(fd);
    close(fd);
}

static void use_paths(void)
{
    mkdir("d", 0700);
    int directory = open("d", O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    close(openat(directory, ODD_NAME, O_WRONLY | O_CREAT | O_DSYNC, 0));
    renameat2(directory, ODD_NAME, AT_FDCWD, "g", RENAME_NOREPLACE);
    (void)!access("g", F_OK);
    syscall(SYS_faccessat, AT_FDCWD, "none", R_OK | X_OK);
    (void)!symlink("g", "link");
    fstatat(AT_FDCWD, "link", &(struct stat){0}, AT_SYMLINK_NOFOLLOW);
    removexattr("none", "user.name");
    close(directory);
    unlinkat(AT_FDCWD, "d", AT_REMOVEDIR);
}

int main(void)
{
    sync_file_range(-1, 0, 0, 0);
    use_descriptor(open("f", O_RDWR | O_CREAT | O_EXCL | O_TRUNC | O_CLOEXEC, 0600));
    use_paths();
    return 3;
}
