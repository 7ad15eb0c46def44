#include "reports/finish/output_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int write_all(int fd, const char *bytes, size_t size)
{
    for (ssize_t written; size; bytes += written, size -= written)
        if ((written = write(fd, bytes, size)) < 0)
            return -1;
    return 0;
}

int output_file_flush(struct output_file *file, struct error *error)
{
    if (file->created && !file->pending.size)
        return 0;
    /* A run may come from someone else: a symlink or a FIFO in it must lead nowhere. */
    int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(file->path, flags | (file->created ? O_APPEND : O_CREAT | O_TRUNC), 0666);
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", file->path);
    file->created = true;
    int status = write_all(fd, file->pending.data, file->pending.size);
    /* Network file systems report a full disk at close. */
    if (close(fd) < 0 || status < 0)
        return error_set_errno(error, "cannot write %s", file->path);
    file->pending.size = 0;
    return 0;
}

void output_file_release(struct output_file *file)
{
    free(file->path);
    buffer_release(&file->pending);
}
