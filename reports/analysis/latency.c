#include "reports/analysis/latency.h"

#include "reports/reader/transfer.h"

enum {
    STEP_BITS = 4
};

void histogram_add(struct histogram *histogram, int64_t ns)
{
    int shift = ns < LATENCY_STEPS ? 0 : 63 - __builtin_clzll(ns) - STEP_BITS;
    int64_t bin = (int64_t)shift * LATENCY_STEPS + (ns >> shift);
    histogram->bins[bin < LATENCY_BINS ? bin : LATENCY_BINS - 1]++;
    histogram->count++;
    histogram->sum_ns += ns;
    histogram->longest_ns =
        (uint64_t)ns > histogram->longest_ns ? (uint64_t)ns : histogram->longest_ns;
}

void histogram_merge(struct histogram *sum, const struct histogram *more)
{
    for (int bin = 0; more->count && bin < LATENCY_BINS; bin++)
        sum->bins[bin] += more->bins[bin];
    sum->count += more->count;
    sum->sum_ns += more->sum_ns;
    sum->longest_ns = more->longest_ns > sum->longest_ns ? more->longest_ns : sum->longest_ns;
}

uint64_t histogram_percentile(const struct histogram *histogram, int percent)
{
    uint64_t wanted = (histogram->count * percent + 99) / 100, reached = 0;
    int bin = 0;
    while (bin < LATENCY_BINS - 1 && (reached += histogram->bins[bin]) < wanted)
        bin++;
    int shift = bin < 2 * LATENCY_STEPS ? 0 : bin / LATENCY_STEPS - 1;
    uint64_t middle =
        ((uint64_t)(bin - shift * LATENCY_STEPS) << shift) + (UINT64_C(1) << shift) / 2;
    return middle < histogram->longest_ns && wanted < histogram->count ? middle
                                                                       : histogram->longest_ns;
}

void slow_calls_add(struct slow_calls *calls, const struct slow_call *call)
{
    if (!slow_calls_want(calls, call->duration))
        return;
    size_t at = calls->count < SLOWEST_CALLS ? calls->count++ : SLOWEST_CALLS - 1;
    for (; at && calls->items[at - 1].duration < call->duration; at--)
        calls->items[at] = calls->items[at - 1];
    calls->items[at] = *call;
}

void latencies_add(struct latencies *latencies, const struct event *event, const struct deed *deed,
                   const struct file *file)
{
    const struct call_record *call = &event->record->call;
    if (deed->activity == METADATA) {
        struct operation *operation = &latencies->metadata[syscall_row_number(call->number)];
        operation->calls++;
        operation->failures += deed->error != 0;
        operation->time_ns += deed->time_ns;
    }
    if (call_is_request(call) ? call->latency <= 0 : call->duration < 0)
        return;
    int64_t duration = interval_size(deed->span);
    histogram_add(&latencies->by_activity[deed->activity], duration);
    if (slow_calls_want(&latencies->slowest, duration) && call_stands_alone(call) &&
        !call_is_request(call))
        slow_calls_add(&latencies->slowest,
                       &(struct slow_call){deed->span.first, duration, deed->bytes, call->number,
                                           event->record->tid, event->stream->rank, deed->activity,
                                           deed_has(deed, SYMPTOM_LOCK), file, NULL});
}

void latencies_merge(struct latencies *sum, const struct latencies *more)
{
    for (int activity = 0; activity < ACTIVITIES; activity++)
        histogram_merge(&sum->by_activity[activity], &more->by_activity[activity]);
    for (size_t i = 0; i < more->slowest.count; i++)
        slow_calls_add(&sum->slowest, &more->slowest.items[i]);
    for (int number = 0; number < SYSCALL_LIMIT; number++) {
        sum->metadata[number].calls += more->metadata[number].calls;
        sum->metadata[number].failures += more->metadata[number].failures;
        sum->metadata[number].time_ns += more->metadata[number].time_ns;
    }
}
