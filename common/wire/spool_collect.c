/* The other side of a spool: taking what its tracer could not deliver. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/format/frame.h"
#include "common/format/frame_file.h"
#include "common/wire/spool.h"

enum {
    COPY_SIZE = 1 << 20,
    FIRST_PAUSE_US = 100,
    LONGEST_PAUSE_US = 20000,
};

struct collection {
    const char *run_directory;
    int64_t deadline;
    struct frame_file *file; /* made for the first frame */
    char *buffer;
    struct error *error;
};

enum tracer_state {
    TRACER_GONE,
    TRACER_SETTLED, /* it follows a daemon, and delivers by itself */
    TRACER_BUSY,
};

static enum tracer_state await_tracer(int spool, int64_t deadline)
{
    for (int pause = FIRST_PAUSE_US;; pause += pause < LONGEST_PAUSE_US ? pause / 4 : 0) {
        if (flock(spool, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return TRACER_GONE;
        if (flock(spool, LOCK_SH | LOCK_NB) == 0)
            return TRACER_SETTLED;
        if (monotonic_ns() >= deadline)
            return TRACER_BUSY;
        usleep(pause);
    }
}

static int store(struct collection *collection, size_t size)
{
    if (!collection->file)
        collection->file = frame_file_create(collection->run_directory, "spool", collection->error);
    if (!collection->file ||
        frame_file_append(collection->file, collection->buffer, size, collection->error) < 0)
        return -1;
    return frame_file_publish(collection->file, collection->error);
}

/* A tracer that was killed while writing leaves a torn frame at the end, which is no use. Other
 * damage is copied as it is, so that the run's reader names it and finds the frames behind it. */
static int copy_frames(struct collection *collection, int spool, const char *name)
{
    int fd = openat(spool, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? 0 : error_set_errno(collection->error, "cannot open %s", name);
    int result = 0;
    for (off_t offset = 0; result == 0;) {
        ssize_t size = pread(fd, collection->buffer, COPY_SIZE, offset);
        if (size < 0) {
            result = error_set_errno(collection->error, "cannot read %s", name);
            break;
        }
        if (frame_check(collection->buffer, size, &(struct frame_header){0}) == FRAME_SHORT)
            break;
        size_t intact = intact_frames_size(collection->buffer, size),
               taken = intact ? intact : (size_t)size;
        result = store(collection, taken);
        offset += taken;
    }
    close(fd);
    return result;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int take_files(struct collection *collection, int spool, bool remove)
{
    struct dirent **entries = NULL;
    int count = scandirat(spool, ".", &entries, is_visible, alphasort);
    int result = 0;
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = copy_frames(collection, spool, entries[i]->d_name);
        if (result == 0 && remove)
            unlinkat(spool, entries[i]->d_name, 0);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int collect_spool(struct collection *collection, int root, const char *name)
{
    int spool = openat(root, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (spool < 0)
        return 0;
    int result = 0;
    struct stat status;
    /* Anyone can make a directory of this name. */
    if (fstat(spool, &status) == 0 && status.st_uid == geteuid()) {
        bool gone = await_tracer(spool, collection->deadline) == TRACER_GONE;
        result = take_files(collection, spool, gone);
        if (gone)
            unlinkat(root, name, AT_REMOVEDIR);
    }
    close(spool);
    return result;
}

static int collect_root(struct collection *collection, const char *root, const char *prefix)
{
    DIR *directory = opendir(root);
    if (!directory)
        return 0;
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(directory));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0 &&
            collect_spool(collection, dirfd(directory), entry->d_name) < 0)
            result = error_add_context(collection->error, "records stay in %s/%s*", root, prefix);
    closedir(directory);
    return result;
}

int spool_collect(const char *job_id, const char *run_directory, int64_t deadline,
                  struct error *error)
{
    struct collection collection = {run_directory, deadline, NULL, allocate(COPY_SIZE), error};
    char *prefix = format_string(SPOOL_PREFIX, job_id);
    int result = 0;
    for (int i = 0; i < SPOOL_ROOTS && result == 0; i++)
        if (i == 0 || strcmp(spool_root(i), spool_root(i - 1)) != 0)
            result = collect_root(&collection, spool_root(i), prefix);
    frame_file_close(collection.file);
    free(collection.buffer);
    free(prefix);
    return result;
}
