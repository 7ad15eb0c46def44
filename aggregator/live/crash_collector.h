/* What the aggregator does when a rank fails: has the job held, gathers its stacks and cores, tells
 * the user, and lets the job end. A job has one collector. */
#pragma once

#include "aggregator/live/router.h"
#include "common/format/job.h"
#include "common/launch/settings.h"

struct crash_collector;

/* Borrows its arguments. */
struct crash_collector *crash_collector_create(struct router *router, const char *run_directory,
                                               const struct job *job,
                                               const struct watch_settings *settings);
/* If the job has ended first, this writes what is known of the ranks that failed. */
void crash_collector_destroy(struct crash_collector *collector);
/* Call it a few times a second. */
void crash_collector_tick(struct crash_collector *collector);
bool crash_collector_is_holding(const struct crash_collector *collector);

/* Each after the router has heard of it. */
void crash_collector_note_join(struct crash_collector *collector, uint32_t rank);
void crash_collector_note_failure(struct crash_collector *collector, uint32_t rank,
                                  const struct message *message);
void crash_collector_note_end(struct crash_collector *collector, uint32_t rank);
