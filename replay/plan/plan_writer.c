#include "replay/plan/plan_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    CHUNK_BYTES = 16 << 10,
    LEAST_GROWTH = 64 << 10,
    MOST_GROWTH = 8 << 20,
    NUMBER_BYTES_MAX = 10,
};

struct plan_writer {
    int fd, failure;
    char *file;
    size_t size, capacity;
};

/* The blocks are allocated first, or a full disk would be a SIGBUS. */
static void grow(struct plan_writer *writer, size_t more)
{
    size_t old = writer->capacity;
    more += old < LEAST_GROWTH ? LEAST_GROWTH : old < MOST_GROWTH ? old : MOST_GROWTH;
    if ((writer->failure = posix_fallocate(writer->fd, (off_t)old, (off_t)more)))
        return;
    char *file = mmap(NULL, old + more, PROT_READ | PROT_WRITE, MAP_SHARED, writer->fd, 0);
    if (file == MAP_FAILED) {
        writer->failure = errno;
        return;
    }
    if (old) /* which also gives back the memory of what has been written */
        munmap(writer->file, old);
    writer->file = file;
    writer->capacity = old + more;
}

/* Returns 0 after a failure. */
static uint64_t reserve(struct plan_writer *writer, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!writer->failure && writer->size + size > writer->capacity)
        grow(writer, size);
    if (writer->failure)
        return 0;
    writer->size += size;
    return writer->size - size;
}

struct plan_writer *plan_writer_create(int fd)
{
    struct plan_writer *writer = allocate(sizeof *writer);
    writer->fd = fd;
    reserve(writer, sizeof(struct plan_header));
    return writer;
}

uint64_t plan_writer_append(struct plan_writer *writer, const void *bytes, size_t size)
{
    uint64_t at = reserve(writer, size);
    if (at && size)
        memcpy(writer->file + at, bytes, size);
    return at;
}

static void store_chunk(struct plan_writer *writer, struct track_writer *track)
{
    size_t size = track->steps.size;
    uint64_t at = size ? reserve(writer, sizeof(struct chunk) + size) : 0;
    track->steps.size = 0;
    if (!at)
        return;
    struct chunk *chunk = (struct chunk *)(writer->file + at);
    chunk->size = size;
    memcpy(chunk->bytes, track->steps.data, size);
    if (track->last_chunk)
        ((struct chunk *)(writer->file + track->last_chunk))->next = at;
    else
        track->entry.first_chunk = at;
    track->last_chunk = at;
}

void plan_writer_flush(struct plan_writer *writer, struct track_writer *track)
{
    store_chunk(writer, track);
    buffer_release(&track->steps);
}

static uint8_t *put_number(uint8_t *end, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *end++ = number | 0x80;
    *end++ = number;
    return end;
}

static uint8_t *put_change(uint8_t *end, int64_t *kept, int64_t value)
{
    uint64_t change = (uint64_t)value - (uint64_t)*kept;
    *kept = value;
    return put_number(end, change << 1 ^ -(change >> 63));
}

void plan_writer_add(struct plan_writer *writer, struct track_writer *track,
                     const struct step *step)
{
    uint8_t *first =
        (uint8_t *)buffer_room(&track->steps, 2 + (2 + STEP_VALUES) * (size_t)NUMBER_BYTES_MAX);
    uint8_t *end = put_change(put_number(first + 2, step->think), &track->start, step->start);
    unsigned members = (step->path ? HAS_PATH : 0) | (step->new_path ? HAS_NEW_PATH : 0);
    for (int i = 0; i < STEP_VALUES; i++) {
        if (step->values[i] != track->values[i]) {
            members |= 1U << i;
            end = put_change(end, &track->values[i], step->values[i]);
        }
    }
    first[0] = step->action;
    first[1] = members;
    track->steps.size += end - first;
    if (step->path)
        put_bytes(&track->steps, step->path, strlen(step->path) + 1);
    if (step->new_path)
        put_bytes(&track->steps, step->new_path, strlen(step->new_path) + 1);
    track->entry.steps += step->action != DO_WAIT;
    if (track->steps.size >= CHUNK_BYTES)
        store_chunk(writer, track);
}

int plan_writer_finish(struct plan_writer *writer, const struct plan_header *header)
{
    int failure = writer->failure;
    if (!failure)
        memcpy(writer->file, header, sizeof *header);
    if (writer->capacity)
        munmap(writer->file, writer->capacity);
    /* Other hosts must see all of it, and its writing must not fall into the replay's time. */
    if (!failure && fdatasync(writer->fd) < 0)
        failure = errno;
    close(writer->fd);
    free(writer);
    errno = failure;
    return failure ? -1 : 0;
}
