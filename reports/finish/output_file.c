#include "reports/finish/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/whole_file.h"

static int write_all(int fd, const char *bytes, size_t size)
{
    for (ssize_t written; size; bytes += written, size -= written)
        if ((written = write(fd, bytes, size)) < 0)
            return -1;
    return 0;
}

int output_file_flush(struct output_file *file, struct error *error)
{
    if (file->draft && !file->pending.size)
        return 0;
    /* A run may come from someone else: a symlink or a FIFO in it must lead nowhere. */
    int fd = file->draft
                 ? open(file->draft, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                 : draft_create(file->path, 0666, &file->draft);
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", file->path);
    int status = write_all(fd, file->pending.data, file->pending.size);
    /* Network file systems report a full disk at close. */
    if (close(fd) < 0 || status < 0)
        return error_set_errno(error, "cannot write %s", file->path);
    file->pending.size = 0;
    return 0;
}

int output_file_complete(struct output_file *file, struct error *error)
{
    if (output_file_flush(file, error) < 0)
        return -1;
    if (rename(file->draft, file->path) != 0)
        return error_set_errno(error, "cannot write %s", file->path);
    free(file->draft);
    file->draft = NULL;
    return 0;
}

int output_file_write_if_it_fits(struct output_file *file,
                                 int (*write)(struct output_file *file, struct error *error),
                                 uint64_t *oversized, struct error *error)
{
    int status = file->is_oversized ? 0 : write(file, error);
    if (status < 0 && errno == EFBIG) {
        file->is_oversized = true;
        ++*oversized;
    }
    file->pending.size = 0;
    return file->is_oversized ? 0 : status;
}

void output_file_release(struct output_file *file)
{
    draft_discard(file->draft);
    free(file->path);
    buffer_release(&file->pending);
}
