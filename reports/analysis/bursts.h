/* One rank's I/O, cut where it pauses or starts afresh. */
#pragma once

#include "reports/analysis/deed.h"
#include "reports/analysis/file.h"

#define LEAST_PAUSE_NS INT64_C(10000000)

struct burst {
    struct interval time;
    uint64_t bytes[DIRECTIONS], requests;
    uint64_t call_ns[DIRECTIONS]; /* syncs count as writing */
    uint64_t blocked_ns, busy_ns; /* the second also while a request is under way */
    uint32_t rank;
    bool ends_round; /* what follows opens its file again, or goes the other way */
    const struct file *largest;
    uint64_t largest_bytes;
    const struct file **files; /* some may repeat */
    size_t file_count;
};

struct bursts { /* all zeros but `limit` at first */
    size_t limit;
    struct burst *items;
    size_t count;
    int64_t pause_ns; /* a longer one ends a burst */
    uint64_t number;  /* of the present one, from 1 */
    /* Opens that no transfer has followed yet. */
    struct burst lead;
    bool has_closed, reopens;
    uint64_t first_name, last_name; /* hashes of the present burst's paths */
    int64_t blocked_until, busy_until;
};

void bursts_add(struct bursts *bursts, struct file *file, const struct deed *deed);
void bursts_end(struct bursts *bursts, uint32_t rank);
/* Takes over the files of `later`. */
void burst_join(struct burst *burst, struct burst *later);
/* READING or WRITING if it is large, and nearly all of it goes that way; otherwise DIRECTIONS. */
int burst_direction(const struct burst *burst);
