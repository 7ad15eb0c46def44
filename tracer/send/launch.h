/* What the launcher's variables say about the launch that this process is a rank of. */
#pragma once

#include <stdbool.h>

#include "common/launch/rank.h"
#include "common/wire/contact.h"

/* An id that all ranks of this launch, and of no other, arrive at. Returns false if the launcher
 * offers nothing to make one from. Call it in the process that the launcher started. */
bool launch_id(char id[JOB_ID_SIZE]);

/* True only if it is certain. */
bool launch_is_on_one_host(uint32_t ranks);
