/* Reads a run one stream after another, for work that needs no order between ranks. */
#pragma once

#include "reports/reader/run.h"

struct progress_sink {
    /* May be NULL. A total of 0 says that output is about to start. */
    void (*update)(void *context, uint64_t done, uint64_t total);
    void *context;
};

static inline void progress_tell(const struct progress_sink *sink, uint64_t done, uint64_t total)
{
    if (sink->update)
        sink->update(sink->context, done, total);
}

struct walker {
    uint32_t kinds;
    /* Records are as cursor.h gives them. Returning false ends the walk. */
    bool (*take)(void *context, const struct stream *stream, const struct record *record);
    /* The next two may be NULL. */
    bool (*end_rank)(void *context, const struct stream *last_stream);
    bool (*wants)(void *context, const struct stream *stream);
};

/* Ranks come in rising order. Returns whether it reached the end. */
bool run_walk(const struct run *run, const struct walker *walker, void *context,
              const struct progress_sink *progress);
