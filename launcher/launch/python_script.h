/* torchrun is given a script, and puts Python before it. The tracer must come before both. */
#pragma once

#include "launcher/launch/launch_list.h"

/* Puts the words before the entry's program that the launcher at `path` would. Returns 0 or -1. */
int python_script_add_interpreter(struct launch_entry *entry, const char *path,
                                  struct error *error);
