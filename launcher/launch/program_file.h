/* The text of the files that list a job's programs: --app, -configfile and --multi-prog. */
#pragma once

#include "launcher/launch/launch_list.h"

/* Adds the file's entries to the list. Returns 0 or -1; release the list either way. */
int program_file_parse(struct launch_list *list, const struct dialect *dialect, const char *text,
                       struct error *error);

/* The text of a file with `tracer` before each program, for the caller to free. Returns NULL if the
 * launcher would misread it. */
char *program_file_rewrite(const struct launch_list *list, const struct dialect *dialect,
                           char *const *tracer, struct error *error);
