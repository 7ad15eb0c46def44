/* Times round trips from the aggregator to each other host, a burst at a time, over any one of that
 * host's connections. Knows nothing of the network: the caller sends the pings. */
#pragma once

#include <stdbool.h>

#include "common/format/clock_sample.h"

enum {
    BURST_ROUND_TRIPS = 16,
};

struct clock_survey;
struct surveyed_host;

struct clock_survey *clock_survey_create(const char *run_directory, const char *own_host);
void clock_survey_destroy(struct clock_survey *survey);
/* Stores the samples of the bursts that have ended. Those that cannot be written are dropped. */
void clock_survey_save(struct clock_survey *survey);

/* Owned by the survey. NULL for the aggregator's own host. */
struct surveyed_host *clock_survey_host(struct clock_survey *survey, const char *name);

/* Whether to ping the host at `now`, which begins a burst. Bursts grow rarer as the run goes on,
 * but one is due when a rank is `leaving`, for that may be the last chance. */
bool surveyed_host_begin(struct surveyed_host *host, int64_t now, bool leaving);
/* Takes one round trip of the burst. Returns whether to ping again; if not, the burst is over. */
bool surveyed_host_measure(struct surveyed_host *host, int64_t sent, int64_t remote,
                           int64_t received, int64_t wall_offset);
/* Ends a burst early, keeping what it found. */
void surveyed_host_end(struct surveyed_host *host);
