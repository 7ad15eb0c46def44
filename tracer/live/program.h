#pragma once

#include "tracer/follow/tracer.h"

/* The process that stands for the rank, or NULL once that has ended. The launcher may have started
 * a script, or `time`, that started the program. */
struct process *rank_program(const struct tracer *tracer);

/* Its living threads, the main one first and then NULL, for the caller to free. */
struct thread **process_threads(const struct tracer *tracer, const struct process *process);
