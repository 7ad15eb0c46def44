#pragma once

#include "tracer/threads/rank.h"

/* The process that stands for the rank, or NULL once that has ended. The launcher may have started
 * a script, or `time`, that started the program. */
struct process *rank_program(const struct traced_rank *rank);

/* Whether its crash is the rank's, rather than that of a helper which the program ran. */
bool process_stands_for_rank(const struct traced_rank *rank, const struct process *process);

/* Its living threads, the main one first and then NULL, for the caller to free. */
struct thread **process_threads(const struct traced_rank *rank, const struct process *process);
