/* Takes the stacks of some of the calls on the app's files, so that a report can name their lines.
 */
#pragma once

#include "tracer/threads/rank.h"

struct io_sampler;

struct io_sampler *io_sampler_create(const struct traced_rank *rank);
/* These accept NULL, which samples nothing. */
void io_sampler_destroy(struct io_sampler *sampler);
/* For a thread that is new, or has a new program. */
void io_sampler_greet(struct io_sampler *sampler, struct thread *thread);
/* For a stopped thread whose call has returned, before the observer is told so. */
void io_sampler_see_call(struct io_sampler *sampler, struct thread *thread,
                         const struct registers *registers);
