/* One shared file of slots, for the threads of a program and of its forks. Children
 * inherit the mapping, so the app needs a descriptor only for a moment, just after exec. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct pool;

struct pool_slot {
    struct pool *pool;
    int users;
    size_t index;
    void *memory; /* in the tracer; zero at first */
};

enum {
    POOL_SLOTS_MAX = 4096
};

/* Opens the app's file through its /proc link. Returns NULL on failure. */
struct pool *pool_open(const char *path, size_t slot_size);
struct pool *pool_share(struct pool *pool);
/* Accepts NULL. */
void pool_release(struct pool *pool);

/* The index that the next slot after `skipped` others would get. */
size_t pool_free_index(const struct pool *pool, int skipped);
/* Returns NULL on failure. */
struct pool_slot *pool_slot_create(struct pool *pool);
/* Drops one user. Accepts NULL. */
void pool_slot_release(struct pool_slot *slot);
void pool_slot_clear(struct pool_slot *slot);
