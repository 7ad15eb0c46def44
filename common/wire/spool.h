/* One tracer's private directory on node-local storage, for frames that are not yet in records/.
 * A position counts the bytes of all of a stream's frames. Not safe for two threads at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    SPOOL_ROOTS = 2,
    SPOOL_FILE_SIZE = 4 << 20,
};

/* A spool is ROOT/lanltrace-JOB-RANDOM. Its tracer holds a lock on it for as long as it lives:
 * exclusive until the rank's records are safe, then shared. */
#define SPOOL_PREFIX "lanltrace-%s-"

/* $TMPDIR, then /tmp: the places where a spool is made, and looked for. */
const char *spool_root(int index);

struct spool;

/* Never fails: a spool that could not be made refuses frames, saying why. */
struct spool *spool_create(const char *job_id, uint64_t size_limit);
/* Files that still hold frames stay. */
void spool_destroy(struct spool *spool);
/* For a tracer that has only now learnt which job it belongs to. */
void spool_assign(struct spool *spool, const char *job_id);
/* Tells collectors not to wait for this tracer. */
void spool_mark_settled(struct spool *spool);
/* NULL if it could not be made. */
const char *spool_path(const struct spool *spool);

/* Adds whole frames that start at `position`, which must not go back. The stream's `last` frames
 * may pass the size limit. Returns 0 or -1. */
int spool_append(struct spool *spool, uint64_t position, const void *frames, size_t size, bool last,
                 struct error *error);
/* Reads intact frames from *position, which must have been appended and not released. Returns
 * their size; if it is 0, they were lost from the disk, and *position is moved past them. */
size_t spool_read(struct spool *spool, uint64_t *position, char *buffer, size_t capacity);
/* Removes the files that hold nothing past `position`. */
void spool_release(struct spool *spool, uint64_t position);

/* Moves into records/ the frames that this job's tracers left on this host, waiting until the
 * monotonic time `deadline` for those that are still delivering. Returns 0 or -1. */
int spool_collect(const char *job_id, const char *run_directory, int64_t deadline,
                  struct error *error);
