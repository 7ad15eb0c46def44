/* One shared file of slots, for the threads of a program and of its forks. Children inherit the
 * mapping, so the app needs a descriptor only for a moment, just after exec. We keep none either: a
 * rank may have more processes than we may have descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct pool;

struct pool_slot {
    struct pool *pool;
    int users;
    size_t index, units; /* where it starts in the file, and its size */
    void *memory;        /* in the tracer; zero at first */
    struct pool_slot *next_free;
};

enum {
    POOL_UNITS_MAX = 4096
};

/* Opens the app's file through its /proc link. Returns NULL on failure. */
struct pool *pool_open(const char *path, size_t unit_size);
struct pool *pool_share(struct pool *pool);
/* Accepts NULL. */
void pool_release(struct pool *pool);

/* Returns NULL on failure. */
struct pool_slot *pool_slot_create(struct pool *pool, size_t units);
/* Drops one user. Accepts NULL. */
void pool_slot_release(struct pool_slot *slot);
void pool_slot_clear(struct pool_slot *slot);
