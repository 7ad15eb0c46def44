/* Changing the code of an address space: stub pages, edits, and the guards that keep them safe. */
#pragma once

#include "tracer/fast/space.h"
#include "tracer/inspect/mappings.h"

enum edit_outcome {
    EDIT_DONE,
    EDIT_REFUSED,
    EDIT_BUSY,
    EDIT_CALL_CANCELLED, /* a stub page was mapped: go on at the next stop */
};

/* Or 0. */
uint64_t edits_free_stub(const struct space *space, uint64_t site);
/* For a thread that is stopped entering a call in `region`. */
enum edit_outcome edits_map_stubs(struct fast_thread *thread, struct registers *registers,
                                  const struct mappings *mappings, const struct region *region);
/* Whether the plan would change bytes that an earlier one has. */
bool edits_collide(const struct space *space, const struct site_code *code);
/* Writes the sites that were added to space->rewritten from `first` on. The space must be paused.
 */
bool edits_apply(struct fast_thread *thread, size_t first);
/* Tells the recorder which memory the app may not change unseen. The same holds. */
bool edits_update_guards(const struct fast_thread *thread);
