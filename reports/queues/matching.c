#include "reports/queues/matching.h"

#include <stdlib.h>

#include "common/base/memory.h"

/* Messages of one sender, group and tag that a rank has not received. */
struct arrival {
    const struct snapshot *sender;
    const struct queue_entry *channel;
    uint64_t count;
};

struct inbox {
    struct arrival *arrivals;
    size_t count;
};

const struct queue_entry *queue_find(const struct snapshot *snapshot, enum queue_kind kind,
                                     int32_t group)
{
    for (size_t i = 0; i < snapshot->queue_size; i++)
        if (snapshot->queue[i].kind == kind && (group < 0 || snapshot->queue[i].group == group))
            return &snapshot->queue[i];
    return NULL;
}

bool queues_have_overflowed(const struct snapshot *snapshot)
{
    return queue_find(snapshot, QUEUE_OVERFLOW, -1) ||
           text_equal(text_of(snapshot->trouble), text_of(SNAPSHOT_IS_CUT));
}

bool queues_are_known(const struct snapshot *snapshot)
{
    return snapshot->queue_size && !queue_find(snapshot, QUEUE_OUTSIDE_MPI, -1) &&
           !queues_have_overflowed(snapshot);
}

static bool matches(const struct queue_entry *receive, const struct arrival *arrival)
{
    return receive->group == arrival->channel->group &&
           (receive->peer == PEER_ANY || receive->peer == (int32_t)arrival->sender->rank) &&
           (receive->tag == TAG_ANY || receive->tag == arrival->channel->tag);
}

/* Returns whether there was any. */
static bool take_messages(struct inbox *inbox, const struct queue_entry *receive, uint64_t count)
{
    bool found = false;
    for (size_t i = 0; i < inbox->count && (count || !found); i++) {
        struct arrival *arrival = &inbox->arrivals[i];
        if (!arrival->count || !matches(receive, arrival))
            continue;
        uint64_t taken = count < arrival->count ? count : arrival->count;
        arrival->count -= taken;
        count -= taken;
        found = true;
    }
    return found;
}

static bool is_wildcard(const struct queue_entry *entry)
{
    return entry->peer == PEER_ANY || entry->tag == TAG_ANY;
}

/* What has arrived goes first; then pending receives, in the order in which MPI matches them. */
static int compare_receives(const void *left, const void *right)
{
    const struct queue_entry *a = *(struct queue_entry *const *)left;
    const struct queue_entry *b = *(struct queue_entry *const *)right;
    if ((a->kind == QUEUE_RECEIVED) != (b->kind == QUEUE_RECEIVED))
        return a->kind == QUEUE_RECEIVED ? -1 : 1;
    return a->kind == QUEUE_RECEIVED ? is_wildcard(a) - is_wildcard(b)
                                     : COMPARE(a->order, b->order);
}

static void mark_lonely_sends(struct matching *matching, const struct arrival *arrival)
{
    const struct queue_entry *channel = arrival->channel;
    const struct snapshot *sender = arrival->sender;
    ARRAY_APPEND(matching->sends, matching->send_count,
                 (struct unmatched_send){sender, channel, arrival->count});
    /* Messages do not overtake, so the unmatched ones are the last. */
    uint64_t before = UINT64_MAX;
    for (uint64_t left = arrival->count; left; left--) {
        const struct queue_entry *last = NULL;
        for (size_t i = 0; i < sender->queue_size; i++) {
            const struct queue_entry *send = &sender->queue[i];
            if (send->kind == QUEUE_SEND && send->group == channel->group &&
                send->peer == channel->peer && send->tag == channel->tag && send->order < before &&
                (!last || send->order > last->order))
                last = send;
        }
        if (!last)
            return;
        int_map_put(&matching->lonely, (uintptr_t)last, matching);
        before = last->order;
    }
}

static void match_inbox(struct matching *matching, const struct snapshot *receiver,
                        struct inbox *inbox)
{
    const struct queue_entry **receives = allocate(receiver->queue_size * sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < receiver->queue_size; i++) {
        enum queue_kind kind = receiver->queue[i].kind;
        if (kind == QUEUE_RECEIVED || kind == QUEUE_RECEIVE || kind == QUEUE_PROBE)
            receives[count++] = &receiver->queue[i];
    }
    qsort(receives, count, sizeof(void *), compare_receives);
    for (size_t i = 0; i < count; i++) {
        const struct queue_entry *receive = receives[i];
        if (receive->kind == QUEUE_RECEIVED)
            take_messages(inbox, receive, receive->count);
        else if (!take_messages(inbox, receive, receive->kind == QUEUE_RECEIVE))
            int_map_put(&matching->lonely, (uintptr_t)receive, matching);
    }
    free(receives);
    for (size_t i = 0; i < inbox->count; i++)
        if (inbox->arrivals[i].count)
            mark_lonely_sends(matching, &inbox->arrivals[i]);
}

static void destroy_inbox(void *inbox)
{
    free(((struct inbox *)inbox)->arrivals);
    free(inbox);
}

static void match_messages(struct matching *matching)
{
    const struct survey *survey = matching->survey;
    struct int_map inboxes = {0};
    for (size_t i = 0; i < survey->count; i++) {
        const struct snapshot *sender = survey->snapshots[i];
        for (size_t k = 0; k < sender->queue_size; k++) {
            const struct queue_entry *entry = &sender->queue[k];
            if (entry->kind != QUEUE_SENT || entry->peer < 0)
                continue;
            struct inbox *inbox = int_map_enter(&inboxes, entry->peer, sizeof *inbox);
            ARRAY_APPEND(inbox->arrivals, inbox->count,
                         (struct arrival){sender, entry, entry->count});
        }
    }
    for (size_t i = 0; i < survey->count; i++)
        if (queues_are_known(survey->snapshots[i]))
            match_inbox(matching, survey->snapshots[i],
                        int_map_enter(&inboxes, survey->snapshots[i]->rank, sizeof(struct inbox)));
    int_map_clear(&inboxes, destroy_inbox);
}

static bool is_same_place(const struct queue_entry *a, const struct queue_entry *b)
{
    return a->group == b->group && a->count == b->count;
}

static bool is_same_call(const struct queue_entry *a, const struct queue_entry *b)
{
    return text_equal(text_of(a->name), text_of(b->name)) &&
           (a->peer < 0 || b->peer < 0 || a->peer == b->peer);
}

static void join_meeting(struct matching *matching, const struct snapshot *snapshot,
                         const struct queue_entry *entry)
{
    size_t at = 0;
    while (at < matching->meeting_count && !(is_same_place(matching->meetings[at]->entry, entry) &&
                                             is_same_call(matching->meetings[at]->entry, entry)))
        at++;
    if (at == matching->meeting_count)
        ARRAY_APPEND(
            matching->meetings, matching->meeting_count,
            copy_bytes(&(struct meeting){snapshot, .entry = entry}, sizeof(struct meeting)));
    rank_set_add(&matching->meetings[at]->present, snapshot->rank);
    int_map_put(&matching->meeting_of, (uintptr_t)entry, matching->meetings[at]);
}

static bool has_waited_long(const struct meeting *meeting)
{
    const struct snapshot *snapshot = meeting->snapshot;
    for (size_t i = 0; i < snapshot->queue_size; i++)
        if (queue_entry_is_wait(&snapshot->queue[i]) &&
            snapshot->queue[i].wait == meeting->entry->wait)
            return snapshot->queue[i].count >= SETTLED_NS;
    return false;
}

static void find_left(const struct matching *matching, struct meeting *meeting)
{
    if (!has_waited_long(meeting))
        return;
    for (size_t i = 0; i < matching->survey->count; i++) {
        const struct snapshot *snapshot = matching->survey->snapshots[i];
        const struct queue_entry *group = queue_find(snapshot, QUEUE_GROUP, meeting->entry->group);
        if (group && group->count >= meeting->entry->count &&
            !rank_set_has(&meeting->present, snapshot->rank) &&
            !rank_set_has(&meeting->absent, snapshot->rank))
            rank_set_add(&meeting->left, snapshot->rank);
    }
}

/* A rank that has called another collective in its place has not entered it either. */
static void find_absent(const struct matching *matching, struct meeting *meeting)
{
    for (size_t i = 0; i < matching->survey->count; i++) {
        const struct snapshot *snapshot = matching->survey->snapshots[i];
        for (size_t k = 0; k < snapshot->queue_size; k++) {
            const struct queue_entry *entry = &snapshot->queue[k];
            bool is_behind = entry->kind == QUEUE_GROUP && entry->group == meeting->entry->group &&
                             entry->count < meeting->entry->count;
            bool is_elsewhere = entry->kind == QUEUE_COLLECTIVE &&
                                is_same_place(entry, meeting->entry) &&
                                !is_same_call(entry, meeting->entry);
            if (is_behind || is_elsewhere)
                rank_set_add(&meeting->absent, snapshot->rank);
        }
    }
}

static void match_collectives(struct matching *matching)
{
    for (size_t i = 0; i < matching->survey->count; i++) {
        const struct snapshot *snapshot = matching->survey->snapshots[i];
        for (size_t k = 0; k < snapshot->queue_size; k++) {
            const struct queue_entry *entry = &snapshot->queue[k];
            if (entry->group == COMM_SELF || entry->group == COMM_UNKNOWN)
                continue;
            if (entry->kind == QUEUE_COLLECTIVE)
                join_meeting(matching, snapshot, entry);
            else if (entry->kind == QUEUE_GROUP)
                rank_set_add(
                    int_map_enter(&matching->members, entry->group, sizeof(struct rank_set)),
                    snapshot->rank);
        }
    }
    for (size_t i = 0; i < matching->meeting_count; i++) {
        find_absent(matching, matching->meetings[i]);
        find_left(matching, matching->meetings[i]);
    }
}

void matching_make(struct matching *matching, const struct survey *survey)
{
    *matching = (struct matching){.survey = survey};
    match_messages(matching);
    match_collectives(matching);
}

static void destroy_rank_set(void *set)
{
    rank_set_release(set);
    free(set);
}

void matching_release(struct matching *matching)
{
    for (size_t i = 0; i < matching->meeting_count; i++) {
        rank_set_release(&matching->meetings[i]->present);
        rank_set_release(&matching->meetings[i]->absent);
        rank_set_release(&matching->meetings[i]->left);
        free(matching->meetings[i]);
    }
    free(matching->meetings);
    free(matching->sends);
    int_map_clear(&matching->lonely, NULL);
    int_map_clear(&matching->meeting_of, NULL);
    int_map_clear(&matching->members, destroy_rank_set);
}
