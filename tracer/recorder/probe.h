/* Asks the kernel which file an open has given, before the app can close, move or remove it. */
#pragma once

#include "common/base/text.h"
#include "tracer/shared/file_probe.h"
#include "tracer/shared/ring.h"

/* `given` is the app's name for it. Returns how many bytes of `probe` were filled. */
size_t probe_opened_file(struct ring *ring, struct file_probe *probe, int fd, struct text given);
