#include "replay/player/data.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/base/hash.h"

enum {
    ALIGNMENT = 4096,
    POOL_SIZE = 256 << 10,
};

static size_t aligned(size_t size)
{
    return ((size < PIECE_SIZE ? size : PIECE_SIZE) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

void data_randomize(uint64_t *words, size_t count, uint64_t *state)
{
    uint64_t first = *state;
    for (size_t i = 0; i < count; i++)
        words[i] = hash_number(0, first + i);
    *state = first + count;
}

bool data_create(struct data *data, size_t largest_transfer)
{
    size_t size = aligned(largest_transfer) + POOL_SIZE;
    int protection = PROT_READ | PROT_WRITE;
    data->source = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    data->sink = mmap(NULL, aligned(largest_transfer) + PIECE_SIZE, protection,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data->source == MAP_FAILED || data->sink == MAP_FAILED)
        return false;
    uint64_t state = hash_number(0, clock_ns(CLOCK_REALTIME));
    data_randomize((uint64_t *)data->source, size / sizeof state, &state);
    return true;
}

char *data_to_write(const struct data *data, uint64_t serial, size_t size)
{
    /* O_DIRECT moves only whole sectors, so other sizes may start anywhere. */
    size_t stride = size % 512 ? size : size < POOL_SIZE ? aligned(size) : ALIGNMENT;
    return data->source + serial * stride % POOL_SIZE;
}

char *data_sink_for(const struct data *data, uint32_t track, size_t largest_read)
{
    size_t size = aligned(largest_read);
    char *sink = data->sink + track * size % PIECE_SIZE;
    for (size_t at = 0; at < size; at += ALIGNMENT)
        ((volatile char *)sink)[at] = 0;
    return sink;
}

int data_split(char *bytes, size_t size, struct iovec *pieces)
{
    int count = 0;
    do {
        pieces[count] = (struct iovec){bytes, size < PIECE_SIZE ? size : PIECE_SIZE};
        size -= pieces[count++].iov_len;
    } while (size);
    return count;
}
