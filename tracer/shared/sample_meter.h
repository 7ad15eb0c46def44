/* Chooses the calls whose stacks are taken. A call's chance follows its size and its time, so that
 * a few large or slow calls are not lost among many small ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SURE_CHANCE (INT64_C(1) << 36)

struct sample_meter { /* all zeros chooses none */
    int64_t left;     /* until the next sample, in chances */
    uint64_t per_call, per_byte, per_tick;
};

static inline int64_t meter_chance(const struct sample_meter *meter, uint64_t bytes, uint64_t ticks)
{
    uint64_t by_size = bytes * meter->per_byte, by_time = ticks * meter->per_tick;
    uint64_t most = by_size > by_time ? by_size : by_time;
    most = most > meter->per_call ? most : meter->per_call;
    return most < SURE_CHANCE ? (int64_t)most : SURE_CHANCE;
}

/* Takes the call's chance off, unless that would make it a sample. */
static inline bool meter_passes(struct sample_meter *meter, uint64_t bytes, uint64_t ticks)
{
    int64_t chance = meter_chance(meter, bytes, ticks);
    if (chance > meter->left || chance == SURE_CHANCE)
        return false;
    meter->left -= chance;
    return true;
}

static inline bool path_begins(const char *path, size_t size, const char *start)
{
    size_t at = 0;
    while (start[at] && at < size && path[at] == start[at])
        at++;
    return !start[at];
}

/* A quick test that spares most stops for files which path_class_of would set apart. */
static inline bool path_is_plainly_of_system(const char *path, size_t size)
{
    for (size_t at = 0; at < size; at++)
        if (path[at] == '/' && path_begins(path + at, size - at, "/lib/python3"))
            return true;
    return path_begins(path, size, "/usr/lib/") || path_begins(path, size, "/usr/share/") ||
           path_begins(path, size, "/usr/include/") || path_begins(path, size, "/lib/") ||
           path_begins(path, size, "/etc/") || path_begins(path, size, "/proc/") ||
           path_begins(path, size, "/sys/");
}
