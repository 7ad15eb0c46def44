/* /proc/TID/mountinfo. */
#pragma once

#include <sys/types.h>

#include "tracer/model/view.h"

/* Gives the thread's mounts to the view, as view_set_mounts. Does nothing if it has gone. */
void mount_table_read(pid_t tid, struct view *view, const struct view *outer);
/* The same for all processes under this kernel, and for no others. */
uint64_t kernel_identity(void);
