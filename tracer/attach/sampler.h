/* Answers a request for one untraced rank. */
#pragma once

#include "common/format/snapshot.h"
#include "tracer/attach/process_list.h"

/* The result, for the caller to destroy, says only whether that failed. */
struct snapshot *signal_rank(const struct listed_process *process, uint32_t rank, int signal);

/* For a process of its own, because this may join the rank's UTS namespace, may hang on the rank's
 * files, and may stay after the delivery to see a call through. */
void sample_rank(const struct listed_process *process, uint32_t rank, unsigned parts,
                 void (*deliver)(const struct snapshot *snapshot));
