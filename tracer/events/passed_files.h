/* A file sent over a Unix socket has its position moved by a receiver that we may not see. */
#pragma once

#include "tracer/events/observer.h"

/* After any stopped call has returned `result`: if it sent descriptors, their positions are asked
 * of the kernel from now on. */
void passed_files_notice(struct observer *observer, struct actor *actor, int64_t result);
