#include "tracer/model/request_queue.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/memory.h"

/* The requests of one tag. Those of one chain end in order. Otherwise each completion is paired
 * with the oldest that has none, and what that shows is judged when all have one. */
struct namesakes {
    struct queued_request *oldest, *newest, *unpaired;
    bool is_unordered, has_silent;
    bool is_spoiled; /* a completion may be that of a request which has left, or of a silent one */
    bool sizes_differ, has_shortfall;
};

static struct queued_request *next_audible(struct queued_request *request)
{
    while (request && request->is_silent)
        request = request->newer_namesake;
    return request;
}

void request_queue_add(struct request_queue *queue, struct queued_request *request)
{
    struct namesakes *group = int_map_enter(&queue->by_tag, request->tag, sizeof *group);
    request->number = ++queue->last_number;
    request->chain = request->before ? request->before->chain : request->number;
    request->namesakes = group;
    request->result = request->seen_at = UNKNOWN;
    request->after = request->newer = request->newer_namesake = NULL;
    if (request->before)
        request->before->after = request;
    request->older = queue->newest;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = request;
    queue->newest = request;
    queue->count++;

    if ((request->older_namesake = group->newest)) {
        group->is_unordered |= group->newest->chain != request->chain;
        group->sizes_differ |= group->newest->full_result != request->full_result;
    }
    *(group->newest ? &group->newest->newer_namesake : &group->oldest) = request;
    group->newest = request;
    group->has_silent |= request->is_silent;
    if (!group->unpaired)
        group->unpaired = next_audible(request);
}

/* Returns its namesakes, or NULL if it was the last of them. */
static struct namesakes *take_out(struct request_queue *queue, struct queued_request *request)
{
    struct namesakes *group = request->namesakes;
    struct queued_request *older = request->older_namesake, *newer = request->newer_namesake;
    *(request->older ? &request->older->newer : &queue->oldest) = request->newer;
    *(request->newer ? &request->newer->older : &queue->newest) = request->older;
    queue->count--;
    if (request->before)
        request->before->after = NULL;
    if (request->after)
        request->after->before = NULL;
    *(older ? &older->newer_namesake : &group->oldest) = newer;
    *(newer ? &newer->older_namesake : &group->newest) = older;
    if (group->unpaired == request)
        group->unpaired = next_audible(newer);
    if (group->oldest)
        return group;
    free(int_map_remove(&queue->by_tag, request->tag));
    return NULL;
}

static void settle_alone(struct request_queue *queue, struct queued_request *request,
                         int64_t result, int64_t seen_at)
{
    take_out(queue, request);
    queue->settle(queue->context, request, result, seen_at);
}

static bool is_full(const struct queued_request *request, int64_t result)
{
    return request->full_result == UNKNOWN ? result >= 0 : result == request->full_result;
}

/* That it ran shows that the silent ones just before it went well. */
static void settle(struct request_queue *queue, struct queued_request *request, int64_t result,
                   int64_t seen_at)
{
    struct queued_request *first = request;
    while (result >= 0 && first->before && first->before->is_silent && !first->before->is_firm)
        first = first->before;
    for (struct queued_request *next; first != request; first = next) {
        next = first->after;
        settle_alone(queue, first, first->full_result, seen_at);
    }
    settle_alone(queue, request, result, seen_at);
}

/* When a silent request fails, those after it are cancelled without a word. */
static void settle_failure(struct request_queue *queue, struct queued_request *request,
                           int64_t result, int64_t seen_at)
{
    struct queued_request *next = request->is_firm ? NULL : request->after;
    settle(queue, request, result, seen_at);
    while ((request = next)) {
        next = request->after;
        settle_alone(queue, request, -ECANCELED, seen_at);
    }
}

static struct queued_request *first_audible(const struct request_queue *queue, uint64_t tag)
{
    const struct namesakes *group = int_map_get(&queue->by_tag, tag);
    return group ? next_audible(group->oldest) : NULL;
}

/* No result exceeds its size, so if the sums agree all were full, whichever was whose. */
static void judge(struct request_queue *queue, const struct namesakes *group)
{
    struct queued_request *first = next_audible(group->oldest), *request;
    bool all_same = !group->is_spoiled, all_full = all_same, at_once = all_same;
    uint64_t shortfall = 0;
    for (request = first; request; request = next_audible(request->newer_namesake)) {
        all_same &= request->result == first->result;
        at_once &= request->seen_at == first->seen_at;
        all_full &= request->result >= 0 && request->full_result >= 0;
        shortfall += (uint64_t)request->full_result - request->result;
    }
    for (uint64_t tag = group->oldest->tag; (request = first_audible(queue, tag));)
        settle(queue, request,
               all_full && !shortfall ? request->full_result
               : all_same             ? request->result
                                      : UNKNOWN,
               at_once ? request->seen_at : UNKNOWN);
}

/* Whether this could be a failure of one of the silent requests before `end`. */
static bool may_be_silent_failure(const struct namesakes *group, const struct queued_request *end,
                                  int64_t result)
{
    for (const struct queued_request *other = group->oldest; other != end;
         other = other->newer_namesake)
        if (other->is_silent && (result < 0 || result < other->full_result))
            return true;
    return false;
}

bool request_queue_complete(struct request_queue *queue, uint64_t tag, int64_t result, int64_t now)
{
    struct namesakes *group = int_map_get(&queue->by_tag, tag);
    if (!group)
        return false;
    struct queued_request *request = group->unpaired;
    bool is_sure = !group->is_unordered && !group->is_spoiled;
    if (is_sure && group->oldest == group->newest && !request) {
        settle_failure(queue, group->oldest, result, now);
        return true;
    }
    if (!request)
        return true;
    group->is_spoiled |=
        group->has_silent && may_be_silent_failure(group, is_sure ? request : NULL, result);
    if (is_sure && !group->is_spoiled) {
        settle(queue, request, result, now);
        return true;
    }
    request->result = result;
    request->seen_at = now;
    group->has_shortfall |= !is_full(request, result);
    if (!(group->unpaired = next_audible(request->newer_namesake)))
        judge(queue, group);
    return true;
}

void request_queue_withdraw(struct request_queue *queue, struct queued_request *request)
{
    const struct namesakes *group = take_out(queue, request);
    if (group && !group->unpaired)
        judge(queue, group);
}

void request_queue_give_up(struct request_queue *queue, struct queued_request *request)
{
    struct namesakes *group = request->namesakes;
    bool is_paired = request->seen_at != UNKNOWN;
    bool is_believed = is_paired && !group->is_spoiled && !group->sizes_differ &&
                       !group->has_shortfall && request->full_result >= 0;
    group->is_spoiled |= !is_believed && !request->is_silent;
    const struct namesakes *rest = take_out(queue, request);
    queue->settle(queue->context, request, is_believed ? request->result : UNKNOWN, UNKNOWN);
    if (rest && !rest->unpaired)
        judge(queue, rest);
}

void request_queue_clear(struct request_queue *queue)
{
    while (queue->oldest)
        request_queue_give_up(queue, queue->oldest);
    int_map_clear(&queue->by_tag, NULL);
}
