/* Telling a rank's program from what started it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool process_uses_mpi(pid_t pid);
/* A shell, a container's runtime, or a program such as `time`. */
bool process_is_starter(pid_t pid);
