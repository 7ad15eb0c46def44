#include "tracer/fast/pool.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/memory.h"

struct pool {
    int fd;
    int sharers;
    size_t slot_size, file_slots;
    bool used[POOL_SLOTS_MAX];
};

struct pool *pool_open(const char *path, size_t slot_size)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct pool *pool = allocate(sizeof *pool);
    pool->fd = fd;
    pool->slot_size = slot_size;
    return pool_share(pool);
}

struct pool *pool_share(struct pool *pool)
{
    if (pool)
        pool->sharers++;
    return pool;
}

void pool_release(struct pool *pool)
{
    if (!pool || --pool->sharers > 0)
        return;
    close(pool->fd);
    free(pool);
}

size_t pool_free_index(const struct pool *pool, int skipped)
{
    size_t index = 0;
    while (index < POOL_SLOTS_MAX && (pool->used[index] || skipped-- > 0))
        index++;
    return index;
}

struct pool_slot *pool_slot_create(struct pool *pool)
{
    size_t index = pool_free_index(pool, 0);
    if (index == POOL_SLOTS_MAX)
        return NULL;
    off_t offset = (off_t)(index * pool->slot_size);
    if (index >= pool->file_slots) {
        if (ftruncate(pool->fd, offset + (off_t)pool->slot_size) != 0)
            return NULL;
        pool->file_slots = index + 1;
    }
    void *memory =
        mmap(NULL, pool->slot_size, PROT_READ | PROT_WRITE, MAP_SHARED, pool->fd, offset);
    if (memory == MAP_FAILED)
        return NULL;
    pool->used[index] = true;
    struct pool_slot *slot = allocate(sizeof *slot);
    *slot = (struct pool_slot){pool_share(pool), 1, index, memory};
    return slot;
}

void pool_slot_clear(struct pool_slot *slot)
{
    /* Unlike memset, this gives the pages back. */
    madvise(slot->memory, slot->pool->slot_size, MADV_REMOVE);
}

void pool_slot_release(struct pool_slot *slot)
{
    if (!slot || --slot->users > 0)
        return;
    pool_slot_clear(slot);
    munmap(slot->memory, slot->pool->slot_size);
    slot->pool->used[slot->index] = false;
    pool_release(slot->pool);
    free(slot);
}
