/* --hang-timeout: writes the full report when no rank has made progress for that long. */
#pragma once

#include "aggregator/live/router.h"

struct hang_watch {
    uv_loop_t *loop;
    struct router *router;
    const char *run_directory;
    double timeout_s; /* or 0 */
    bool kills;       /* --hang-action kill */
                      /* The rest starts as zeros. */
    int64_t last_tick, quiet_ns;
    int64_t mpi_seen_at;
    bool has_reported; /* this standstill */
    unsigned report_count;
    uint32_t speaker;           /* the rank whose tracer prints */
    struct hang_report *report; /* while one is being written */
};

/* A report that is being written is still saved, as the loop runs. */
void hang_watch_release(struct hang_watch *watch);
/* For a MESSAGE_PROGRESS. */
void hang_watch_hear(struct hang_watch *watch, const struct message *message);
/* Call it a few times a second. A job that `is_held` is not hanging. */
void hang_watch_tick(struct hang_watch *watch, bool is_held);
