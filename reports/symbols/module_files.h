/* Finds a module's file and its separate debug file, on this host only. A file whose build id
 * differs is never used: wrong names are worse than none. */
#pragma once

#include <libelf.h>

#include "common/format/snapshot.h"

/* Each returns NULL if there is none. End the result with elf_end. */
Elf *module_file_open(const char *path, const char *build_id);
/* `elf` is the module's own file, or NULL. */
Elf *module_debug_file_open(const struct code_module *module, Elf *elf);
