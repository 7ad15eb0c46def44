/* What one call did, as the analysis counts it. */
#pragma once

#include "reports/analysis/traffic.h"
#include "reports/reader/events.h"

struct deed {
    enum activity activity;
    struct interval span; /* on the corrected clock; for a request, until its completion */
    int64_t time_ns;      /* for which it blocked its thread */
    int64_t bytes;
    int error; /* or 0 */
    unsigned symptoms;
    uint8_t size_bin;
    bool is_counted; /* as one of the activity's calls */
    bool is_wait;    /* for requests: no call on a file, but its time counts as theirs */
    bool opens, closes, lists;
    bool is_sequential, is_consecutive, is_large_and_misaligned; /* for its visit to fill in */
};

/* For a system call. Returns false for one that is on no file and waits for none. */
bool deed_of(const struct event *event, struct deed *deed);

static inline bool deed_has(const struct deed *deed, enum symptom symptom)
{
    return deed->symptoms >> symptom & 1;
}

/* A read or a write that succeeded. */
static inline bool deed_is_request(const struct deed *deed)
{
    return deed->is_counted && deed->activity < (int)DIRECTIONS;
}
