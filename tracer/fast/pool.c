#include "tracer/fast/pool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/memory.h"

struct pool {
    int sharers;
    size_t unit_size, used_units, file_units;
    char *tail; /* maps the page after the last slot: mremap makes the next one from it */
    struct pool_slot *free_slots;
};

struct pool *pool_open(const char *path, size_t unit_size)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct rlimit size = {0};
    getrlimit(RLIMIT_FSIZE, &size);
    size_t units =
        size.rlim_cur / unit_size < POOL_UNITS_MAX ? size.rlim_cur / unit_size : POOL_UNITS_MAX;
    char *tail = ftruncate(fd, (off_t)(units * unit_size)) == 0
                     ? mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    close(fd);
    if (tail == MAP_FAILED)
        return NULL;
    return copy_bytes(&(struct pool){1, unit_size, 0, units, tail, NULL}, sizeof(struct pool));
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
    for (struct pool_slot *slot = pool->free_slots, *next; slot; slot = next) {
        next = slot->next_free;
        munmap(slot->memory, slot->units * pool->unit_size);
        free(slot);
    }
    munmap(pool->tail, getpagesize());
    free(pool);
}

static struct pool_slot *map_slot(struct pool *pool, size_t units)
{
    size_t size = units * pool->unit_size;
    char *memory = pool->used_units + units <= pool->file_units
                       ? mremap(pool->tail, getpagesize(), size + getpagesize(), MREMAP_MAYMOVE)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return NULL;
    struct pool_slot slot = {
        .pool = pool, .index = pool->used_units, .units = units, .memory = memory};
    pool->tail = memory + size;
    pool->used_units += units;
    return copy_bytes(&slot, sizeof slot);
}

struct pool_slot *pool_slot_create(struct pool *pool, size_t units)
{
    struct pool_slot **link = &pool->free_slots;
    while (*link && (*link)->units != units)
        link = &(*link)->next_free;
    struct pool_slot *slot = *link ? *link : map_slot(pool, units);
    if (!slot)
        return NULL;
    *link = slot->next_free;
    slot->users = 1;
    pool_share(pool);
    return slot;
}

void pool_slot_clear(struct pool_slot *slot)
{
    /* Unlike memset, this gives the pages back. */
    madvise(slot->memory, slot->units * slot->pool->unit_size, MADV_REMOVE);
}

void pool_slot_release(struct pool_slot *slot)
{
    if (!slot || --slot->users > 0)
        return;
    pool_slot_clear(slot);
    slot->next_free = slot->pool->free_slots;
    slot->pool->free_slots = slot;
    pool_release(slot->pool);
}
