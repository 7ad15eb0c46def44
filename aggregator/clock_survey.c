#include "aggregator/clock_survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/string_map.h"

#define SHORTEST_INTERVAL_NS (100 * MILLISECOND_NS)
/* The error bound grows with the gap between bursts, and the stored samples with the hosts. */
#define LONGEST_INTERVAL_NS(hosts) (8 * SECOND_NS + (int64_t)(hosts)*50 * MILLISECOND_NS)

enum {
    INTERVAL_DIVISOR = 4, /* of the time since the host's first burst */
};

struct surveyed_host {
    struct clock_survey *survey;
    char name[HOST_NAME_SIZE];
    int64_t first_burst, last_burst; /* 0 before the first */
    bool in_burst;
    int round_trips;
    /* The quickest way there bounds the offset from one side, the quickest way back the other. */
    struct clock_sample there, back;
};

struct clock_survey {
    const char *run_directory;
    char own_host[HOST_NAME_SIZE];
    struct string_map hosts; /* of struct surveyed_host */
    struct clock_sample *unsaved;
    size_t unsaved_count;
    bool has_lost_samples;
};

struct clock_survey *clock_survey_create(const char *run_directory, const char *own_host)
{
    struct clock_survey *survey = allocate(sizeof *survey);
    survey->run_directory = run_directory;
    snprintf(survey->own_host, HOST_NAME_SIZE, "%s", own_host);
    return survey;
}

void clock_survey_destroy(struct clock_survey *survey)
{
    string_map_clear(&survey->hosts, free);
    free(survey->unsaved);
    free(survey);
}

void clock_survey_save(struct clock_survey *survey)
{
    struct error error;
    bool failed = survey->unsaved_count &&
                  clock_samples_append(survey->run_directory, "aggregator", survey->unsaved,
                                       survey->unsaved_count, &error) < 0;
    if (failed && !survey->has_lost_samples)
        tell_user("%s; some clock samples are lost, which widens the error bounds", error.text);
    survey->has_lost_samples |= failed;
    free(survey->unsaved);
    survey->unsaved = NULL;
    survey->unsaved_count = 0;
}

struct surveyed_host *clock_survey_host(struct clock_survey *survey, const char *name)
{
    if (strcmp(name, survey->own_host) == 0)
        return NULL;
    struct string_entry *entry = string_map_enter(&survey->hosts, text_of(name));
    struct surveyed_host *host =
        entry->value ? entry->value : (entry->value = allocate(sizeof *host));
    host->survey = survey;
    snprintf(host->name, HOST_NAME_SIZE, "%s", name);
    return host;
}

bool surveyed_host_begin(struct surveyed_host *host, int64_t now, bool leaving)
{
    int64_t interval = leaving ? 0 : (now - host->first_burst) / INTERVAL_DIVISOR;
    if (interval > LONGEST_INTERVAL_NS(host->survey->hosts.count))
        interval = LONGEST_INTERVAL_NS(host->survey->hosts.count);
    if (host->in_burst || (host->last_burst && now - host->last_burst < SHORTEST_INTERVAL_NS) ||
        (host->last_burst && now - host->last_burst < interval))
        return false;
    if (!host->first_burst)
        host->first_burst = now;
    host->last_burst = now;
    host->in_burst = true;
    host->round_trips = 0;
    return true;
}

bool surveyed_host_measure(struct surveyed_host *host, int64_t sent, int64_t remote,
                           int64_t received, int64_t wall_offset)
{
    struct clock_sample sample = {
        .sent = sent,
        .remote = remote,
        .received = received,
        .wall_offset = wall_offset,
        .reference_wall_offset = wall_minus_monotonic_ns(),
    };
    memcpy(sample.host, host->name, HOST_NAME_SIZE);
    memcpy(sample.reference_host, host->survey->own_host, HOST_NAME_SIZE);
    if (!host->round_trips || remote - sent < host->there.remote - host->there.sent)
        host->there = sample;
    if (!host->round_trips || received - remote < host->back.received - host->back.remote)
        host->back = sample;
    if (++host->round_trips < BURST_ROUND_TRIPS)
        return true;
    surveyed_host_end(host);
    return false;
}

void surveyed_host_end(struct surveyed_host *host)
{
    struct clock_survey *survey = host->survey;
    host->in_burst = false;
    if (!host->round_trips)
        return;
    ARRAY_APPEND(survey->unsaved, survey->unsaved_count, host->there);
    if (host->back.sent != host->there.sent)
        ARRAY_APPEND(survey->unsaved, survey->unsaved_count, host->back);
}
