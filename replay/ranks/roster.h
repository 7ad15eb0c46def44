/* At the first rank: the others, from their joining to their release. */
#pragma once

#include "replay/ranks/link.h"

struct roster;

struct roster_handlers {
    void (*on_complete)(void *context); /* all have joined */
    void (*on_cue)(void *context, uint32_t rank, struct cue cue);
    void (*on_played)(void *context, const struct score *score);
    void (*on_failure)(void *context, const char *failure);
};

/* For a replay of `ranks`, with the first. Returns NULL on failure. */
struct roster *roster_open(uv_loop_t *loop, const char *control_directory, uint32_t ranks,
                           bool is_on_one_host, const struct roster_handlers *handlers,
                           void *context, struct error *error);
void roster_start_play(struct roster *roster);
void roster_send_cue(struct roster *roster, uint32_t rank, struct cue cue);
/* Tells all, and goes as the loop runs. The handlers hear no more. Accepts NULL for either. */
void roster_release(struct roster *roster, const char *failure);
