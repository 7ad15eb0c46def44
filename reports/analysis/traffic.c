#include "reports/analysis/traffic.h"

#include <math.h>

#include "reports/analysis/deed.h"

const struct size_bin size_bins[SIZE_BINS] = {
    {100, "0-100"},       {1 << 10, "100-1K"}, {10 << 10, "1K-10K"}, {100 << 10, "10K-100K"},
    {1 << 20, "100K-1M"}, {4 << 20, "1M-4M"},  {10 << 20, "4M-10M"}, {100 << 20, "10M-100M"},
    {1 << 30, "100M-1G"}, {INT64_MAX, "1G+"},
};

const char *const activity_names[ACTIVITIES] = {"read", "write", "metadata", "sync"};

static void count_request(struct flow *flow, const struct deed *deed)
{
    flow->sizes[deed->size_bin]++;
    flow->bytes += deed->bytes;
    flow->small_bytes += deed_has(deed, SYMPTOM_SMALL) ? deed->bytes : 0;
    flow->sequential += deed->is_sequential;
    flow->consecutive += deed->is_consecutive;
    flow->misaligned += deed_has(deed, SYMPTOM_MISALIGNED);
    flow->large_misaligned += deed->is_large_and_misaligned;
    interval_widen(&flow->time, deed->span);
}

void traffic_count(struct traffic *traffic, const struct deed *deed)
{
    traffic->time_ns[deed->activity] += deed->time_ns;
    traffic->calls[deed->activity] += deed->is_counted;
    traffic->failures += deed->error != 0;
    traffic->opens += deed->opens;
    if (deed_is_request(deed))
        count_request(&traffic->flows[deed->activity], deed);
    for (unsigned rest = deed->symptoms; rest; rest &= rest - 1) {
        struct incidence *incidence = &traffic->symptoms[__builtin_ctz(rest)];
        incidence->count += !deed->is_wait;
        incidence->time_ns += deed->time_ns;
    }
}

static void flow_add(struct flow *sum, const struct flow *more)
{
    sum->bytes += more->bytes;
    for (int i = 0; i < SIZE_BINS; i++)
        sum->sizes[i] += more->sizes[i];
    sum->sequential += more->sequential;
    sum->consecutive += more->consecutive;
    sum->misaligned += more->misaligned;
    sum->small_bytes += more->small_bytes;
    sum->large_misaligned += more->large_misaligned;
    interval_widen(&sum->time, more->time);
    sum->busy_ns = more->busy_ns > sum->busy_ns ? more->busy_ns : sum->busy_ns;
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
    sum->opens += more->opens;
    for (int i = 0; i < SYMPTOMS; i++) {
        sum->symptoms[i].count += more->symptoms[i].count;
        sum->symptoms[i].time_ns += more->symptoms[i].time_ns;
    }
}

void traffic_forget_busy_time(struct traffic *traffic)
{
    traffic->flows[READING].busy_ns = traffic->flows[WRITING].busy_ns = 0;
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

struct interval traffic_span(const struct traffic *traffic)
{
    struct interval span = traffic->flows[READING].time;
    interval_widen(&span, traffic->flows[WRITING].time);
    return span;
}

uint64_t rate_of(uint64_t bytes, uint64_t ns)
{
    return ns > 0 ? (uint64_t)fmin((double)bytes * 1e9 / (double)ns, 0x1p62) : 0;
}
