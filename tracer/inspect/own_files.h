/* A rank may serve a file system itself, as a container's FUSE helpers do. A server waits for its
 * tracer at every stop, so that tracer must never wait for one of its files. The servers that we
 * know get tracers of their own. Beside any other, the tracer asks as little as it can. */
#pragma once

#include <stdbool.h>

#include "common/base/text.h"

bool program_serves_files(struct text path);
/* One of this tracer's processes has opened /dev/fuse. */
void own_files_begin(void);
/* Whether a mount of this type may need that process. */
bool own_files_may_hold(const char *type);
