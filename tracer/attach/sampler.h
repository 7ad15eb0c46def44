/* Answers a request for one untraced rank. */
#pragma once

#include "common/snapshot.h"
#include "tracer/attach/process_list.h"

struct sampling {
    unsigned parts;
    int signal;
    void (*deliver)(const struct snapshot *snapshot);
};

/* For a process of its own, because this may join the rank's UTS namespace, may hang on the rank's
 * files, and may stay after the delivery to see a call through. */
void sample_rank(const struct listed_process *process, uint32_t rank,
                 const struct sampling *sampling);
