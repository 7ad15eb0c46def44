/* A plan, mapped for reading. It is our own file in a private directory, and is trusted. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"
#include "replay/plan/layout.h"

struct plan {
    const struct plan_header *header; /* NULL while it is not open */
    const struct plan_track *tracks;
    const struct plan_phase *phases;
    size_t size;
};

/* `directory` is a descriptor of the replay's. Returns 0, or -1 with errno set. */
int plan_open(struct plan *plan, int directory);
void plan_close(struct plan *plan);

struct step_reader {
    const struct plan *plan;
    const uint8_t *at, *end;
    uint64_t next_chunk, chunks_read;
    struct step step;
};

struct step_reader step_reader_start(const struct plan *plan, uint32_t track);
/* NULL at the end. The step lasts until the next call, and its paths as long as the plan. */
const struct step *step_reader_next(struct step_reader *reader);
