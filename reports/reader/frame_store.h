/* The frame files of a run, laid end to end so that one number is the position of any frame.
 * Keeps a few descriptors open, however many files there are. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/format/frame_decoder.h"
#include "reports/reader/remarks.h"

struct frame_store;

/* Parts of the files that could not be used. */
struct damage {
    struct remarks places; /* the first few, each with its file and byte offset */
    uint64_t count;
    uint64_t cut_ends; /* of `count`: files that end inside a frame, as a killed writer's do */
    _Atomic uint64_t rejected; /* of `count`: frames with a right checksum and bad records */
    _Atomic unsigned skipped;  /* no damage: the enum novelty that has been met */
};

typedef void frame_visitor(void *context, uint64_t position, const struct frame_header *header);

/* Shows every intact frame to `visit`. Returns NULL if a file cannot be opened or is of a later
 * format. */
struct frame_store *frame_store_open(const char *run_directory, frame_visitor *visit, void *context,
                                     struct error *error);
/* Accepts NULL. */
void frame_store_close(struct frame_store *store);

/* Starts `decoder` on a frame that was visited. A failure is added to the damage. */
bool frame_store_load(struct frame_store *store, uint64_t position, struct frame_decoder *decoder);
/* Adds a frame whose checksum is right, but whose records are not, to the damage. */
void frame_store_reject(struct frame_store *store, uint64_t position);
/* Once the decoder has given its last record: notes what it could not read or did not know. */
void frame_store_note_outcome(struct frame_store *store, uint64_t position,
                              const struct frame_decoder *decoder);
const struct damage *frame_store_damage(const struct frame_store *store);
