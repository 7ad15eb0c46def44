/* A file of frames that grows by whole frames or not at all, and never fills its file system. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

struct frame_file;

/* Takes over `fd`, an empty file; `name` is for messages. */
struct frame_file *frame_file_adopt(int fd, const char *name);
/* Makes records/PREFIX-RANDOM.frames, which readers do not see until frame_file_publish.
 * Returns NULL on failure. */
struct frame_file *frame_file_create(const char *run_directory, const char *prefix,
                                     struct error *error);
/* Each returns 0 or -1. Publishing again does nothing. */
int frame_file_publish(struct frame_file *file, struct error *error);
int frame_file_append(struct frame_file *file, const void *frames, size_t size,
                      struct error *error);
/* Removes a file that was created but never published. Accepts NULL. */
void frame_file_close(struct frame_file *file);

/* The size of the run of intact frames that `bytes` starts with. */
size_t intact_frames_size(const char *bytes, size_t size);

/* The prefix of a file that a tracer wrote itself, followed by its rank. */
#define RANK_FILE_PREFIX "rank"
