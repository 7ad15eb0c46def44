/* The frames of one stream that are not yet in records/: the newest in memory, the rest in the
 * spool. A position counts the bytes of all frames ever added. Safe to share between threads. */
#pragma once

#include "common/wire/spool.h"

struct backlog;

enum {
    BACKLOG_MEMORY = 512 * 1024,
};

/* Takes over the spool. */
struct backlog *backlog_create(struct spool *spool);
void backlog_destroy(struct backlog *backlog);
/* See spool_assign. */
void backlog_assign(struct backlog *backlog, const char *job_id);
/* See spool_mark_settled. */
void backlog_mark_settled(struct backlog *backlog);

/* Returns -1 if memory is full and the spool refuses. The stream's `last` frame always fits. */
int backlog_add(struct backlog *backlog, const void *frame, size_t size, bool last,
                struct error *error);
/* Copies to the spool what is only in memory. Returns the spool's path, or NULL on failure. */
const char *backlog_secure(struct backlog *backlog, struct error *error);

uint64_t backlog_end(struct backlog *backlog);
uint64_t backlog_released(struct backlog *backlog);

/* Copies whole frames, from *position or the first that is still kept after it, and sets *position
 * to their start. Returns their size, 0 at the end. `capacity` is at least FRAME_SIZE_MAX. */
size_t backlog_read(struct backlog *backlog, uint64_t *position, char *buffer, size_t capacity);
/* The frames before `position` are in records/. */
void backlog_release(struct backlog *backlog, uint64_t position);
/* Waits until more than `position` is released. Returns false if the time ran out first. */
bool backlog_await_release(struct backlog *backlog, uint64_t position, int64_t timeout_ns);
