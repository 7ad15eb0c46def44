/* What a replay says to its user: before it starts, meanwhile, and at its end. */
#pragma once

#include "common/base/progress.h"
#include "replay/planner/planner.h"
#include "replay/player/stage.h"

/* What it will need, and what it will leave out. Returns -1 if the directory lacks the room. */
int tell_prospect(const struct run *run, const struct plan_facts *facts, const char *directory,
                  struct error *error);

struct replay_progress {
    struct progress line;
    uint64_t input_bytes;
    int64_t last_told_at; /* these two where there is no terminal */
    int last_tenth;
};

void tell_progress(struct replay_progress *progress, const struct plan *plan,
                   struct stage_progress now);
/* The original and the replay side by side, on stdout. */
void tell_outcome(const struct plan *plan, const struct score *score, bool is_fast);
