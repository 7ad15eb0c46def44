/* What the aggregator does when a rank fails: has the job held, gathers its stacks and cores, tells
 * the user, and lets the job end. A job has one inquest. */
#pragma once

#include "common/job.h"
#include "reports/live/switchboard.h"
#include "reports/live/watch_settings.h"

struct inquest;

/* Borrows its arguments. */
struct inquest *inquest_create(struct switchboard *switchboard, const char *run_directory,
                               const struct job *job, const struct watch_settings *settings);
/* If the job has ended first, this writes what is known of the ranks that failed. */
void inquest_destroy(struct inquest *inquest);
/* Call it a few times a second. */
void inquest_tick(struct inquest *inquest);
bool inquest_is_holding(const struct inquest *inquest);

/* Each after the switchboard has heard of it. */
void inquest_note_join(struct inquest *inquest, uint32_t rank);
void inquest_note_failure(struct inquest *inquest, uint32_t rank, const struct message *message);
void inquest_note_end(struct inquest *inquest, uint32_t rank);
