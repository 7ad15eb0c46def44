/* A run's events, one at a time. Memory follows the number of streams that are open, never the
 * number of events. Threads may each read their own. */
#pragma once

#include "common/base/progress.h"
#include "common/base/rank_set.h"
#include "common/format/record.h"
#include "reports/reader/run.h"

/* In a set of kinds that has RECORD_CALL: library calls too. */
#define WITH_LIBRARY_CALLS KIND(31)

struct event {
    /* A call is whole, and stands at its start: a RECORD_CALL, never a begin or an end. */
    const struct record *record;
    const struct stream *stream;
    int64_t time; /* as run_time gives it */
};

enum event_order {
    BY_RANK,       /* one stream after another, each in time order; this is quicker */
    IN_TIME_ORDER, /* at equal times, by rank; so a continuation follows its call */
};

struct event_query {
    uint32_t kinds; /* frames that hold none of them are not read */
    enum event_order order;
    const struct rank_set *ranks; /* NULL or empty for all */
    const struct stream *stream;  /* NULL for all */
    struct frame_range frames;    /* of that stream; continuations go with their calls */
    struct progress_sink progress;
    bool needs_no_time; /* by rank, this spares working out event.time */
};

/* The time of a moment that came so long after the event, by its host's clock. */
int64_t event_time_after(const struct event *event, int64_t ns);

struct events;

struct events *events_open(const struct run *run, const struct event_query *query);
/* NULL at the end. The event and all that it points at last until the next call. */
const struct event *events_next(struct events *events);
void events_close(struct events *events);

/* Takes the members of a query. The body may break, but must not return. */
#define FOR_EACH_EVENT(name, run, ...)                                                             \
    for (struct events *name##_source = events_open(run, &(struct event_query){__VA_ARGS__});      \
         name##_source; events_close(name##_source), name##_source = NULL)                         \
        for (const struct event *(name); ((name) = events_next(name##_source));)
