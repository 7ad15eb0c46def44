/* Small files that are read or written in one go. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#include "common/base/error.h"

/* The file's bytes and then a NUL, for the caller to free. NULL if it cannot be read. */
char *read_whole_file(const char *path, size_t *size);

/* Closes a stream, which may be the NULL of a failed fopen. Returns -1 if anything failed. */
int finish_writing(FILE *file, const char *path, struct error *error);

/* Opens a new, hidden file beside `path`, to be renamed to that once it is whole, and gives its
 * name to the caller. Returns a descriptor, or -1. The umask applies to `mode`. */
int draft_create(const char *path, mode_t mode, char **draft);
#define DRAFT_PATTERN ".lanltrace-draft.*"
/* Removes it and frees the name, keeping errno. Accepts NULL. */
void draft_discard(char *draft);

/* Others see the old file or the whole new one, even if several hosts write at once.
 * Returns 0 or -1. */
int replace_whole_file(const char *path, const void *bytes, size_t size, mode_t mode,
                       struct error *error);
