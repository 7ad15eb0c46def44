/* A program or library that exists only in a container's image cannot be read after the job, or
 * from another host. So the run keeps what is needed to name its code. */
#pragma once

#include <sys/types.h>

#include "common/format/snapshot.h"

/* For the caller to free. There may be no such file. */
char *kept_module_path(const char *run_directory, const struct code_module *module);
/* Keeps the process's module unless the caller sees the same file, or another tracer has begun to.
 * A failure only costs the names. */
void kept_module_save(const char *run_directory, pid_t pid, const struct code_module *module);
/* Of its path and build. It names the copy in a run, so it must never change. */
uint64_t code_module_hash(const struct code_module *module);
