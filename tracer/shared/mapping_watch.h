/* Which changes of mappings the tracer must see before they happen. */
#pragma once

#include <stdbool.h>
#include <sys/mman.h>

#include "common/base/hash.h"

enum {
    ADDRESS_FILTER_SIZE = 1024
};

/* A set of addresses that may seem to hold some more. */
struct address_filter {
    uint64_t words[ADDRESS_FILTER_SIZE / 64];
};

struct mapping_watch {
    uint64_t least_size;                 /* smaller mappings of files come and go without a stop */
    struct address_filter files, urings; /* where their mappings start */
};

static inline unsigned address_filter_place(uint64_t address)
{
    return hash_number(0, address) % ADDRESS_FILTER_SIZE;
}

static inline bool address_filter_has(const struct address_filter *filter, uint64_t address)
{
    unsigned place = address_filter_place(address);
    return filter->words[place / 64] >> place % 64 & 1;
}

static inline void address_filter_set(struct address_filter *filter, unsigned place, bool is_in)
{
    uint64_t bit = UINT64_C(1) << place % 64, *word = &filter->words[place / 64];
    *word = is_in ? *word | bit : *word & ~bit;
}

/* From mmap's arguments. The loader gives MAP_DENYWRITE to all parts of a library. */
static inline bool mapping_may_hold_data(const uint64_t *arguments)
{
    return !(arguments[3] & (MAP_ANONYMOUS | MAP_DENYWRITE)) && !(arguments[2] & PROT_EXEC);
}
