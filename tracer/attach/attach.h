/* lanltrace-tracer --attach JOB: answers for the ranks on this host of a job that was started
 * without lanltrace, until its stdin ends. See common/wire/attach_protocol.h. */
#pragma once

#include "common/wire/attach_protocol.h"

/* Returns the exit status. */
int attach_main(char *job);
