#include "reports/analysis/traffic.h"

#include <math.h>

const struct size_bin size_bins[SIZE_BINS] = {
    {100, "0-100"},       {1 << 10, "100-1K"}, {10 << 10, "1K-10K"}, {100 << 10, "10K-100K"},
    {1 << 20, "100K-1M"}, {4 << 20, "1M-4M"},  {10 << 20, "4M-10M"}, {100 << 20, "10M-100M"},
    {1 << 30, "100M-1G"}, {INT64_MAX, "1G+"},
};

const char *const activity_names[ACTIVITIES] = {"read", "write", "metadata", "sync"};

static void flow_add(struct flow *sum, const struct flow *more)
{
    sum->bytes += more->bytes;
    for (int i = 0; i < SIZE_BINS; i++)
        sum->sizes[i] += more->sizes[i];
    sum->sequential += more->sequential;
    sum->consecutive += more->consecutive;
    sum->misaligned += more->misaligned;
    sum->backward += more->backward;
    sum->small += more->small;
    sum->small_bytes += more->small_bytes;
    sum->large_misaligned += more->large_misaligned;
    interval_widen(&sum->time, more->time);
}

void traffic_add(struct traffic *sum, const struct traffic *more)
{
    for (int i = 0; i < ACTIVITIES; i++) {
        sum->calls[i] += more->calls[i];
        sum->time_ns[i] += more->time_ns[i];
    }
    for (int i = 0; i < DIRECTIONS; i++)
        flow_add(&sum->flows[i], &more->flows[i]);
    sum->failures += more->failures;
    sum->lookups += more->lookups;
    sum->opens += more->opens;
    sum->failed_opens += more->failed_opens;
    sum->locks += more->locks;
    sum->lock_ns += more->lock_ns;
}

uint64_t traffic_bytes(const struct traffic *traffic)
{
    return traffic->flows[READING].bytes + traffic->flows[WRITING].bytes;
}

uint64_t traffic_requests(const struct traffic *traffic)
{
    return traffic->calls[READING] + traffic->calls[WRITING];
}

uint64_t traffic_calls(const struct traffic *traffic)
{
    return traffic_requests(traffic) + traffic->calls[METADATA] + traffic->calls[SYNCING];
}

uint64_t traffic_time(const struct traffic *traffic)
{
    uint64_t sum = 0;
    for (int i = 0; i < ACTIVITIES; i++)
        sum += traffic->time_ns[i];
    return sum;
}

uint64_t flow_bandwidth(const struct flow *flow)
{
    int64_t ns = interval_size(flow->time);
    return ns > 0 ? (uint64_t)fmin((double)flow->bytes * 1e9 / (double)ns, 0x1p62) : 0;
}

bool traffic_is_random(const struct traffic *traffic)
{
    uint64_t backward = traffic->flows[READING].backward + traffic->flows[WRITING].backward;
    return backward > 2 && backward > traffic_requests(traffic) / 5;
}
