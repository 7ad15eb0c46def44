/* The players of one rank, or of all, as an event loop sees them. */
#pragma once

#include <uv.h>

#include "replay/player/player.h"

struct stage;

struct stage_handlers {
    /* A question about another rank's track, or an answer about one of this rank's. */
    void (*on_cue)(void *context, struct cue cue);
    /* All players have gone. `failure` is NULL if they played to the end. */
    void (*on_end)(void *context, const char *failure);
};

/* `company` lacks only its board and data. Its plan must outlast the stage. NULL on failure. */
struct stage *stage_start(uv_loop_t *loop, struct company company,
                          const struct stage_handlers *handlers, void *context,
                          struct error *error);
/* From another rank. This still works after the end. */
void stage_take_cue(struct stage *stage, struct cue cue);

struct stage_progress {
    bool is_preparing;
    uint64_t bytes_filled;
    int64_t reached; /* on the run's clock */
};

struct stage_progress stage_progress(const struct stage *stage);
/* After the end. */
void stage_score(const struct stage *stage, struct score *score);
/* Kills any players. Takes effect as the loop runs, and the handlers hear no more. Accepts NULL. */
void stage_close(struct stage *stage);
