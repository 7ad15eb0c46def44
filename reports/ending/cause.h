/* Who ended a job. */
#pragma once

#include "common/base/buffer.h"
#include "reports/reader/last_looks.h"
#include "reports/symbols/symbolizer.h"

/* Leaves in the list only the looks that belong to the job's end, and returns the one that began
 * it; or NULL if none did. */
struct last_look *cause_find(const struct run *run, struct last_look_list *looks);
/* Whether the look shows something that its own rank did or suffered, and the others did not. */
bool cause_is_one_rank(const struct run *run, const struct last_look *first);
/* What follows "ended by:", for the caller to free; NULL for a job that ended cleanly, or is not
 * known to have ended. `first` may be NULL. */
char *cause_phrase(const struct run *run, const struct last_look *first,
                   struct symbolizer *symbolizer);
/* Lines that say more: where the rank was, its last failed call, its memory. */
void put_cause_details(struct buffer *out, const struct run *run, const struct last_look *first,
                       struct symbolizer *symbolizer);
