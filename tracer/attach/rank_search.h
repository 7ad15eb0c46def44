/* Finds a job's ranks on this host, by their environments. */
#pragma once

#include "common/base/error.h"
#include "common/base/int_map.h"
#include "tracer/attach/process_list.h"

/* `job` is as in attach_protocol.h. Prints that protocol's lines for all that it finds, and puts
 * each rank's process, which is in `list`, in `ranks`. Returns 0 or -1. */
int rank_search(const struct process_list *list, const char *job, struct int_map *ranks,
                struct error *error);
