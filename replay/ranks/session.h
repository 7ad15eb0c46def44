/* One rank's part in a replay. */
#pragma once

#include "common/launch/rank.h"
#include "replay/player/stage.h"

enum {
    /* How long a rank waits for the next one to appear. */
    JOIN_SECONDS = 60,
    TICK_MS = 100,
};

struct session {
    const char *run_directory, *directory;
    bool is_fast, is_launched, is_on_one_host;
    struct rank rank;
    int directory_fd; /* or -1 */
    struct plan plan;
    struct stage *stage;
    struct error *error;
    bool has_failed;
};

/* Each returns 0 or -1. */
int lead(struct session *session);
int follow(struct session *session);

/* Opens the plan, and starts the players. Returns 0 or -1. */
int session_play(struct session *session, uv_loop_t *loop, const struct stage_handlers *handlers,
                 void *context, struct error *error);
/* Ends them, and lets go of the plan. */
void session_stop(struct session *session);
