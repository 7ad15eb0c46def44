#pragma once

#include "common/text.h"

/* Whether this is an MPI library's shared memory, session file or network device, and so not the
 * app's data. The app's own files in /dev/shm are not. */
bool path_belongs_to_mpi(struct text path);
