/* Writes a plan. It goes through a mapping, so that a trace of the replay shows no transfers but
 * the job's own and its inputs. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "replay/plan/layout.h"

struct plan_writer;

struct track_writer { /* all zeros is an empty track */
    struct plan_track entry;
    struct buffer steps;
    uint64_t last_chunk;
    int64_t start, values[STEP_VALUES];
};

/* Takes over the descriptor of an empty file. */
struct plan_writer *plan_writer_create(int fd);
void plan_writer_add(struct plan_writer *writer, struct track_writer *track,
                     const struct step *step);
/* Stores what the track holds in memory. More may be added afterwards. */
void plan_writer_flush(struct plan_writer *writer, struct track_writer *track);
/* Returns where the bytes are in the file. */
uint64_t plan_writer_append(struct plan_writer *writer, const void *bytes, size_t size);
/* Destroys the writer. Returns 0, or -1 with errno set if any of it could not be stored. */
int plan_writer_finish(struct plan_writer *writer, const struct plan_header *header);
