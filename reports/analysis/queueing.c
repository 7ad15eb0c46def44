#include "reports/analysis/queueing.h"

#include "common/base/memory.h"

static void push(struct request_depth *depth, int64_t end)
{
    if (depth->count == depth->capacity) {
        depth->capacity = 2 * depth->capacity + 16;
        depth->ends = reallocate(depth->ends, depth->capacity * sizeof *depth->ends);
    }
    size_t at = depth->count++;
    for (; at && depth->ends[(at - 1) / 2] > end; at = (at - 1) / 2)
        depth->ends[at] = depth->ends[(at - 1) / 2];
    depth->ends[at] = end;
}

static void pop(struct request_depth *depth)
{
    int64_t *ends = depth->ends, last = ends[--depth->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < depth->count; at = child) {
        child += child + 1 < depth->count && ends[child + 1] < ends[child];
        if (ends[child] >= last)
            break;
        ends[at] = ends[child];
    }
    ends[at] = last;
}

void queueing_add(struct queueing *queueing, struct request_depth *depth,
                  const struct call_record *call, const struct deed *deed)
{
    queueing->requests++;
    queueing->blocked_ns += deed->time_ns;
    if (call->latency <= 0)
        return;
    queueing->completed++;
    queueing->latency_ns += interval_size(deed->span);
    queueing->busy_ns += interval_beyond(&depth->busy_until, deed->span);
    while (depth->count && depth->ends[0] <= deed->span.first)
        pop(depth);
    push(depth, deed->span.last);
    if (depth->count > queueing->greatest_depth)
        queueing->greatest_depth = depth->count;
}

void queueing_merge(struct queueing *sum, const struct queueing *more)
{
    sum->requests += more->requests;
    sum->completed += more->completed;
    sum->latency_ns += more->latency_ns;
    sum->busy_ns += more->busy_ns;
    sum->blocked_ns += more->blocked_ns;
    if (more->greatest_depth > sum->greatest_depth)
        sum->greatest_depth = more->greatest_depth;
}
