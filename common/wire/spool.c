#include "common/wire/spool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/format/frame_file.h"
#include "common/format/run_directory.h"

struct segment {
    TAILQ_ENTRY(segment) link;
    uint64_t start, end;
    char name[32];
};

struct spool {
    const char *root;
    char *path;
    int directory; /* or -1, with the reason in `trouble` */
    struct error trouble;
    uint64_t size, size_limit;
    TAILQ_HEAD(segments, segment) segments;
    struct frame_file *newest; /* the last segment's, while it may grow */
};

const char *spool_root(int index)
{
    const char *chosen = getenv("TMPDIR");
    return index == 0 && chosen && *chosen == '/' ? chosen : "/tmp";
}

static bool make_directory(struct spool *spool, const char *root, const char *job_id)
{
    char *path = format_string("%s/" SPOOL_PREFIX "XXXXXX", root, job_id);
    if (!mkdtemp(path) || (spool->directory = open(path, O_RDONLY | O_CLOEXEC)) < 0) {
        error_set_errno(&spool->trouble, "cannot make a spool in %s", root);
        free(path);
        return false;
    }
    flock(spool->directory, LOCK_EX);
    spool->root = root;
    spool->path = path;
    return true;
}

struct spool *spool_create(const char *job_id, uint64_t size_limit)
{
    struct spool *spool = allocate(sizeof *spool);
    spool->directory = -1;
    spool->size_limit = size_limit;
    TAILQ_INIT(&spool->segments);
    for (int i = 0; i < SPOOL_ROOTS && !make_directory(spool, spool_root(i), job_id); i++)
        continue;
    return spool;
}

void spool_destroy(struct spool *spool)
{
    frame_file_close(spool->newest);
    for (struct segment *segment = TAILQ_FIRST(&spool->segments), *next; segment; segment = next) {
        next = TAILQ_NEXT(segment, link);
        free(segment);
    }
    if (spool->path) {
        rmdir(spool->path);
        close(spool->directory);
    }
    free(spool->path);
    free(spool);
}

void spool_assign(struct spool *spool, const char *job_id)
{
    if (!spool->path)
        return;
    const char *random_part = strrchr(spool->path, '-') + 1;
    char *path = format_string("%s/" SPOOL_PREFIX "%s", spool->root, job_id, random_part);
    bool renamed = rename(spool->path, path) == 0;
    free(renamed ? spool->path : path);
    if (renamed)
        spool->path = path;
}

void spool_mark_settled(struct spool *spool)
{
    if (spool->path)
        flock(spool->directory, LOCK_SH);
}

const char *spool_path(const struct spool *spool)
{
    return spool->path;
}

static void remove_segment(struct spool *spool, struct segment *segment)
{
    if (!TAILQ_NEXT(segment, link)) {
        frame_file_close(spool->newest);
        spool->newest = NULL;
    }
    unlinkat(spool->directory, segment->name, 0);
    spool->size -= segment->end - segment->start;
    TAILQ_REMOVE(&spool->segments, segment, link);
    free(segment);
}

static struct segment *segment_for(struct spool *spool, uint64_t position, struct error *error)
{
    struct segment *segment = TAILQ_LAST(&spool->segments, segments);
    if (spool->newest && segment->end == position && position - segment->start < SPOOL_FILE_SIZE)
        return segment;

    segment = allocate(sizeof *segment);
    segment->start = segment->end = position;
    snprintf(segment->name, sizeof segment->name, "%016" PRIx64 RUN_FRAMES_SUFFIX, position);
    int fd = openat(spool->directory, segment->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(error, "cannot write %s", spool->path);
        free(segment);
        return NULL;
    }
    frame_file_close(spool->newest);
    spool->newest = frame_file_adopt(fd, spool->path);
    TAILQ_INSERT_TAIL(&spool->segments, segment, link);
    return segment;
}

int spool_append(struct spool *spool, uint64_t position, const void *frames, size_t size, bool last,
                 struct error *error)
{
    if (!spool->path)
        return error_set(error, "%s", spool->trouble.text);
    if (!last && spool->size + size > spool->size_limit)
        return error_set(error, "the spool in %s is at its limit of %" PRIu64 " MiB", spool->root,
                         spool->size_limit >> 20);
    struct segment *segment = segment_for(spool, position, error);
    if (!segment)
        return -1;
    if (frame_file_append(spool->newest, frames, size, error) < 0) {
        if (segment->start == segment->end)
            remove_segment(spool, segment);
        return -1;
    }
    segment->end += size;
    spool->size += size;
    return 0;
}

size_t spool_read(struct spool *spool, uint64_t *position, char *buffer, size_t capacity)
{
    const struct segment *segment = TAILQ_FIRST(&spool->segments);
    while (segment->end <= *position)
        segment = TAILQ_NEXT(segment, link);
    ssize_t size = -1;
    int fd = openat(spool->directory, segment->name, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        uint64_t left = segment->end - *position;
        size = pread(fd, buffer, left < capacity ? left : capacity, *position - segment->start);
        close(fd);
    }
    size_t intact = size > 0 ? intact_frames_size(buffer, size) : 0;
    if (!intact)
        *position = segment->end;
    return intact;
}

void spool_release(struct spool *spool, uint64_t position)
{
    struct segment *segment = TAILQ_FIRST(&spool->segments);
    while (segment && segment->end <= position) {
        struct segment *next = TAILQ_NEXT(segment, link);
        remove_segment(spool, segment);
        segment = next;
    }
}
