#include "common/format/frame_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/format/frame.h"
#include "common/format/run_directory.h"

#define DRAFT_SUFFIX ".part"

enum {
    /* Left free for the app, and for a SUMMARY that says what is missing. */
    FREE_SPACE_KEPT = 64 << 20,
    FREE_SHARE_KEPT = 8, /* of a file system too small for that */
    /* Asking for the free space is a round trip on a network file system. */
    BYTES_BETWEEN_CHECKS = 8 << 20,
};

struct frame_file {
    int fd;
    char *name;
    char *draft; /* its name until it is published */
    uint64_t size;
    uint64_t room_until; /* the size at which to look at the free space again */
};

struct frame_file *frame_file_adopt(int fd, const char *name)
{
    struct frame_file *file = allocate(sizeof *file);
    file->fd = fd;
    file->name = copy_string(name);
    return file;
}

struct frame_file *frame_file_create(const char *run_directory, const char *prefix,
                                     struct error *error)
{
    char *draft = format_string("%s/" RUN_RECORDS "/%s-XXXXXX" DRAFT_SUFFIX, run_directory, prefix);
    int fd = mkostemps(draft, strlen(DRAFT_SUFFIX), O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, "cannot make a file in %s/" RUN_RECORDS, run_directory);
        free(draft);
        return NULL;
    }
    int stem = strlen(draft) - strlen(DRAFT_SUFFIX);
    char *name = format_string("%.*s" RUN_FRAMES_SUFFIX, stem, draft);
    struct frame_file *file = frame_file_adopt(fd, name);
    file->draft = draft;
    free(name);
    return file;
}

int frame_file_publish(struct frame_file *file, struct error *error)
{
    if (file->draft && rename(file->draft, file->name) < 0)
        return error_set_errno(error, "cannot make %s", file->name);
    free(file->draft);
    file->draft = NULL;
    return 0;
}

static bool has_room(struct frame_file *file, size_t size)
{
    struct statvfs system;
    if (file->size + size <= file->room_until || fstatvfs(file->fd, &system) < 0 ||
        system.f_blocks == 0)
        return true;
    uint64_t available = system.f_bavail * system.f_frsize;
    uint64_t kept = system.f_blocks * system.f_frsize / FREE_SHARE_KEPT;
    if (kept > FREE_SPACE_KEPT)
        kept = FREE_SPACE_KEPT;
    if (available < kept + size) {
        errno = ENOSPC;
        return false;
    }
    /* Other ranks write here too, so count on only a part of what is free. */
    uint64_t share = (available - kept) / 64;
    file->room_until = file->size + (share < BYTES_BETWEEN_CHECKS ? share : BYTES_BETWEEN_CHECKS);
    return true;
}

static bool write_at_end(const struct frame_file *file, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file->fd, bytes + done, size - done, file->size + done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written < 0 ? 0 : written;
    }
    /* NFS sends the bytes, and reports a full disk or quota, only when a descriptor is closed. */
    int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 || close(copy) == 0;
}

int frame_file_append(struct frame_file *file, const void *frames, size_t size, struct error *error)
{
    if (!has_room(file, size) || !write_at_end(file, frames, size)) {
        error_set_errno(error, "cannot write %s", file->name);
        (void)!ftruncate(file->fd, file->size);
        return -1;
    }
    file->size += size;
    return 0;
}

void frame_file_close(struct frame_file *file)
{
    if (!file)
        return;
    close(file->fd);
    if (file->draft)
        unlink(file->draft);
    free(file->draft);
    free(file->name);
    free(file);
}

size_t intact_frames_size(const char *bytes, size_t size)
{
    size_t intact = 0;
    struct frame_header header;
    while (intact < size && frame_check(bytes + intact, size - intact, &header) == FRAME_INTACT)
        intact += header.size;
    return intact;
}
