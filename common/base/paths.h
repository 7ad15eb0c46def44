/* Finding files as a shell would. Every result is for the caller to free. */
#pragma once

#include <stdbool.h>

/* `path` itself if it is absolute. */
char *path_join(const char *directory, const char *path);

/* The executable file that `name` means to execvp in `directory`, given the colon-separated
 * `search_path` (NULL for PATH). Returns NULL with errno ENOENT or EACCES if there is none. */
char *path_find_program(const char *name, const char *search_path, const char *directory);
/* Whether it has any entry but that one, which may be NULL. False if it cannot be listed. */
bool directory_holds_more_than(const char *path, const char *allowed);
