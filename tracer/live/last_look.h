/* Takes a rank's last look, and puts it in the stream. See common/format/last_look.h. */
#pragma once

#include "common/format/last_look.h"
#include "tracer/inspect/memory_kills.h"
#include "tracer/threads/thread.h"

struct live;

enum {
    LOOKS_KEPT = 4
};

struct look {
    struct record record; /* a RECORD_LAST_LOOK */
    struct text snapshot; /* owned; absent for none */
    bool is_of_mpi;
};

struct last_looks { /* all zeros but the first two */
    bool wants_stacks;
    struct memory_kills kills_at_start;
    struct look kept[LOOKS_KEPT]; /* of a script's children, newest first, in case it fails */
    enum look_reason reason;      /* of the last that was written */
    int64_t written_at;
    int64_t capture_ns; /* how long that one took */
};

/* `lead` may be NULL. With `is_urgent`, a handler is waiting, and other threads are left alone. */
struct look look_take(struct live *live, const struct process *process, enum look_reason reason,
                      const struct lead_thread *lead, bool is_urgent);
/* Takes over the look. */
void look_write(struct live *live, struct look look);
/* Whether an earlier look shows what is now bringing the rank to its end. */
bool look_has_explained(const struct live *live);
/* Both of those for the rank's program, unless it has ended or that is so. */
void look_at_rank(struct live *live, enum look_reason reason, int64_t detail);
