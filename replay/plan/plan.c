#include "replay/plan/plan.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CHUNKS_KEPT_MAPPED = 128
};

int plan_open(struct plan *plan, int directory)
{
    int fd = openat(directory, PLAN_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    size_t size = lseek(fd, 0, SEEK_END);
    const char *file = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    if (file == MAP_FAILED)
        return -1;
    const struct plan_header *header = (const struct plan_header *)file;
    *plan = (struct plan){header, (const struct plan_track *)(file + header->tracks_at),
                          (const struct plan_phase *)(file + header->phases_at), size};
    return 0;
}

void plan_close(struct plan *plan)
{
    if (plan->header)
        munmap((void *)plan->header, plan->size);
    *plan = (struct plan){0};
}

struct step_reader step_reader_start(const struct plan *plan, uint32_t track)
{
    return (struct step_reader){plan, .next_chunk = plan->tracks[track].first_chunk};
}

static void enter_chunk(struct step_reader *reader)
{
    char *file = (char *)reader->plan->header;
    if (++reader->chunks_read % CHUNKS_KEPT_MAPPED == 0)
        madvise(file, reader->next_chunk, MADV_DONTNEED);
    const struct chunk *chunk = (const struct chunk *)(file + reader->next_chunk);
    reader->at = chunk->bytes;
    reader->end = chunk->bytes + chunk->size;
    reader->next_chunk = chunk->next;
}

static inline uint64_t take_number(const uint8_t **at)
{
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static inline void take_change(const uint8_t **at, int64_t *value)
{
    uint64_t coded = take_number(at);
    *value = (int64_t)((uint64_t)*value + (coded >> 1 ^ -(coded & 1)));
}

static const char *take_path(const uint8_t **at)
{
    const char *path = (const char *)*at;
    *at += strlen(path) + 1;
    return path;
}

const struct step *step_reader_next(struct step_reader *reader)
{
    if (reader->at == reader->end) {
        if (!reader->next_chunk)
            return NULL;
        enter_chunk(reader);
    }
    struct step *step = &reader->step;
    const uint8_t *at = reader->at;
    step->action = *at++;
    unsigned members = *at++;
    step->think = (int64_t)take_number(&at);
    take_change(&at, &step->start);
    for (unsigned rest = members % HAS_PATH; rest; rest &= rest - 1)
        take_change(&at, &step->values[__builtin_ctz(rest)]);
    step->path = members & HAS_PATH ? take_path(&at) : NULL;
    step->new_path = members & HAS_NEW_PATH ? take_path(&at) : NULL;
    reader->at = at;
    return step;
}
