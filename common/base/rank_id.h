/* One number for a rank of any world, by which worlds sort in order. In world 0, the job that the
 * user launched, it is the rank itself. People see the others as WORLD:RANK. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

enum {
    INNER_RANK_BITS = 16,
    INNER_RANK_LIMIT = 1 << INNER_RANK_BITS,
    WORLD_LIMIT = 1 << (31 - INNER_RANK_BITS),
};

/* Numbers past their limits become the last that there is. */
static inline uint32_t rank_id(uint64_t world, uint64_t rank)
{
    if (!world)
        return rank < INT32_MAX ? (uint32_t)rank : INT32_MAX;
    return UINT32_C(1) << 31 |
           (uint32_t)(world < WORLD_LIMIT ? world : WORLD_LIMIT - 1) << INNER_RANK_BITS |
           (uint32_t)(rank < INNER_RANK_LIMIT ? rank : INNER_RANK_LIMIT - 1);
}

static inline uint32_t world_of(uint32_t id)
{
    return id > INT32_MAX ? (id & INT32_MAX) >> INNER_RANK_BITS : 0;
}

static inline uint32_t rank_in_world(uint32_t id)
{
    return id > INT32_MAX ? id % INNER_RANK_LIMIT : id;
}

struct rank_name {
    char text[40];
};

/* "3", "0-3", "1:0-3" or "1:7-2:3". */
static inline struct rank_name rank_range_name(uint32_t first, uint32_t last)
{
    struct rank_name name;
    char *end = name.text;
    if (world_of(first))
        end += sprintf(end, "%" PRIu32 ":", world_of(first));
    end += sprintf(end, "%" PRIu32 "%s", rank_in_world(first), last > first ? "-" : "");
    if (world_of(last) != world_of(first))
        end += sprintf(end, "%" PRIu32 ":", world_of(last));
    if (last > first)
        sprintf(end, "%" PRIu32, rank_in_world(last));
    return name;
}

static inline struct rank_name rank_name(uint32_t id)
{
    return rank_range_name(id, id);
}
