/* Reads an io_uring from outside the app. What lies there may be anything. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/events/uring_state.h"
#include "tracer/inspect/app_memory.h"

enum {
    HEADER_SIZE_MAX = 512
};

struct header {
    uint32_t words[HEADER_SIZE_MAX / sizeof(uint32_t)];
};

static uint32_t word_at(const struct header *header, uint32_t offset)
{
    return header->words[offset % HEADER_SIZE_MAX / sizeof(uint32_t)];
}

/* Fails too if other memory has taken its place. */
static bool read_header(const struct uring *uring, pid_t tid, struct header *header)
{
    const struct uring_layout *layout = &uring->layout;
    *header = (struct header){0};
    return layout->completions <= sizeof *header &&
           app_memory_read(tid, layout->rings, header, layout->completions) &&
           word_at(header, uring->sizes_at) == layout->sq_entries &&
           word_at(header, uring->sizes_at + sizeof(uint32_t)) == layout->cq_entries;
}

struct circle {
    uint64_t address;
    uint32_t entries, entry_size;
};

/* Copies the first `size` bytes of each of `count` entries. */
static bool read_entries(pid_t tid, struct circle circle, uint32_t first, uint32_t count,
                         void *copies, size_t size)
{
    size_t start = first & (circle.entries - 1), stride = circle.entry_size;
    size_t before_end = count < circle.entries - start ? count : circle.entries - start;
    char *whole = reallocate(NULL, count * stride + 1);
    bool is_read =
        (!count ||
         app_memory_read(tid, circle.address + start * stride, whole, before_end * stride)) &&
        (count == before_end || app_memory_read(tid, circle.address, whole + before_end * stride,
                                                (count - before_end) * stride));
    for (size_t i = 0; is_read && i < count; i++)
        memcpy((char *)copies + i * size, whole + i * stride, size);
    free(whole);
    return is_read;
}

static bool read_submissions(const struct uring_layout *layout, pid_t tid, uint32_t head,
                             uint32_t count, struct submission *copies)
{
    struct circle entries = {layout->submissions, layout->sq_entries, layout->submission_size};
    struct circle array = {layout->rings + layout->sq_array, layout->sq_entries, sizeof(uint32_t)};
    uint32_t *indexes = allocate((count + 1) * sizeof *indexes);
    bool is_read =
        read_entries(tid, entries, head, count, copies, sizeof *copies) &&
        (!layout->sq_array || read_entries(tid, array, head, count, indexes, sizeof *indexes));
    for (uint32_t i = 0; is_read && i < count; i++) {
        if (indexes[i] >= layout->sq_entries)
            copies[i] = (struct submission){.code = URING_DROPPED};
        else if (layout->sq_array && indexes[i] != ((head + i) & (layout->sq_entries - 1)))
            is_read = read_entries(tid, entries, indexes[i], 1, &copies[i], sizeof *copies);
        if (uring_code_is(copies[i].code, AS_VECTOR))
            copies[i].vector_size = app_memory_sum_iovec(tid, copies[i].address, copies[i].length);
    }
    free(indexes);
    return is_read;
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* Drops the completions that the kernel may have overwritten while they were read. */
static void keep_whole(struct uring_look *look, uint32_t cq_entries, uint32_t tail_now)
{
    uint32_t behind = tail_now - look->cq_first;
    uint32_t lost = behind > cq_entries ? least(behind - cq_entries, look->cq_count) : 0;
    struct completion *completions = (struct completion *)(look + 1);
    look->cq_first += lost;
    look->cq_count -= lost;
    memmove(completions, completions + lost, look->cq_count * sizeof *completions);
}

struct text uring_read_look(const struct uring *uring, pid_t tid, uint32_t submissions)
{
    const struct uring_layout *layout = &uring->layout;
    struct header header;
    if (!uring_is_readable(uring) || !read_header(uring, tid, &header))
        return (struct text){0};
    uint32_t tail = word_at(&header, layout->cq_tail), head = word_at(&header, layout->sq_head);
    uint32_t completed = least(tail - uring->cq_seen, layout->cq_entries);
    uint32_t waiting = least(word_at(&header, layout->sq_tail) - head, layout->sq_entries);
    waiting = submissions && !uring->is_polled ? waiting : 0;
    completed = uring->is_polled ? 0 : completed;

    struct uring_look *look = allocate(sizeof *look + completed * sizeof(struct completion) +
                                       waiting * sizeof(struct submission));
    *look = (struct uring_look){uring->id,        head,      word_at(&header, layout->cq_head),
                                tail - completed, completed, waiting};
    struct completion *completions = (struct completion *)(look + 1);
    struct circle circle = {layout->rings + layout->completions, layout->cq_entries,
                            layout->completion_size};
    bool is_read = !completed || (read_entries(tid, circle, look->cq_first, completed, completions,
                                               sizeof *completions) &&
                                  read_header(uring, tid, &header));
    keep_whole(look, layout->cq_entries, word_at(&header, layout->cq_tail));
    /* So it counts the submissions of all the completions here. */
    look->sq_head = waiting ? head : word_at(&header, layout->sq_head);
    struct submission *copies = (struct submission *)(completions + look->cq_count);
    if (is_read && read_submissions(layout, tid, head, waiting, copies))
        return (struct text){(char *)look, (char *)(copies + waiting) - (char *)look};
    free(look);
    return (struct text){0};
}
