/* records/mounts.json: the file systems of the host that started the run. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/text.h"

struct mount {
    char *point, *type;
    uint64_t block_size; /* 0 if the file system did not answer */
};

struct mounts { /* all zeros is an empty list */
    struct mount *items;
    size_t count;
};

/* Copies the strings. */
void mounts_add(struct mounts *mounts, const char *point, const char *type, uint64_t block_size);
void mounts_release(struct mounts *mounts);
/* The deepest mount that holds the path, and of those at one point the last. NULL if none does. */
const struct mount *mounts_find(const struct mounts *mounts, struct text path);

/* A run without the file has no mounts. Each returns 0 or -1. */
int mounts_load(struct mounts *mounts, const char *run_directory, struct error *error);
int mounts_save(const struct mounts *mounts, const char *run_directory, struct error *error);
