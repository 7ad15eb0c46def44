#include "reports/queues/deadlock.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

#define STANDSTILL_NS SECOND_NS

enum {
    NOBODY = -1
};

struct node {
    struct stuck_rank stuck;
    const struct queue_entry **entries; /* its waits, and their operations */
    size_t entry_count;
    int64_t awaited;
    size_t walk; /* the one that has passed it, from 1 */
};

struct search {
    const struct matching *matching;
    struct int_map stuck; /* nodes by rank */
    bool knows_all_ranks;
    bool wants_certainty;
};

static bool is_stuck(const struct search *search, int64_t rank)
{
    return rank >= 0 && int_map_get(&search->stuck, rank);
}

static int64_t first_stuck(const struct search *search, const struct rank_set *ranks)
{
    for (size_t i = 0; i < ranks->range_count; i++)
        for (int64_t rank = ranks->ranges[i].first; rank <= ranks->ranges[i].last; rank++)
            if (is_stuck(search, rank))
                return rank;
    return NOBODY;
}

/* Any member could send, so all must be stuck. Gives the one after `self`. */
static int64_t stuck_sender(const struct search *search, uint32_t self, int32_t group)
{
    const struct rank_set *ranks = int_map_get(&search->matching->members, group);
    if (!ranks || !search->knows_all_ranks)
        return NOBODY;
    int64_t next = NOBODY;
    for (size_t i = 0; i < ranks->range_count; i++) {
        for (int64_t rank = ranks->ranges[i].first; rank <= ranks->ranges[i].last; rank++) {
            if (!is_stuck(search, rank))
                return NOBODY;
            next = next == NOBODY && rank > self ? rank : next;
        }
    }
    return next == NOBODY ? ranks->ranges->first : next;
}

static bool are_all_stuck(const struct search *search, const struct rank_set *ranks)
{
    for (size_t i = 0; i < ranks->range_count; i++)
        for (int64_t rank = ranks->ranges[i].first; rank <= ranks->ranges[i].last; rank++)
            if (!is_stuck(search, rank))
                return false;
    return true;
}

/* No rank can leave these before all have come. How any other proceeds is up to the library. */
static bool needs_every_rank(const struct queue_entry *collective)
{
    return collective->name && collective->bytes != 0 &&
           fnmatch("MPI_?(I)@(barrier|allreduce|allgather|alltoall|Comm_split)?(_c)",
                   collective->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static int64_t blocker_in(const struct search *search, const struct meeting *meeting)
{
    int64_t absent = first_stuck(search, &meeting->absent);
    if (!search->wants_certainty)
        return meeting->absent.range_count ? absent : first_stuck(search, &meeting->left);
    return needs_every_rank(meeting->entry) || are_all_stuck(search, &meeting->absent) ? absent
                                                                                       : NOBODY;
}

/* A stuck rank that the operation cannot do without, or NOBODY. */
static int64_t blocker_of(const struct search *search, const struct node *node,
                          const struct queue_entry *operation)
{
    const struct meeting *meeting =
        int_map_get(&search->matching->meeting_of, (uintptr_t)operation);
    if (meeting)
        return blocker_in(search, meeting);
    if (!int_map_get(&search->matching->lonely, (uintptr_t)operation))
        return NOBODY;
    if (operation->peer == PEER_ANY)
        return stuck_sender(search, node->stuck.snapshot->rank, operation->group);
    return is_stuck(search, operation->peer) ? operation->peer : NOBODY;
}

static bool lacks_partner(const struct search *search, const struct queue_entry *operation)
{
    const struct meeting *meeting =
        int_map_get(&search->matching->meeting_of, (uintptr_t)operation);
    return meeting ? meeting->absent.range_count
                   : int_map_get(&search->matching->lonely, (uintptr_t)operation) != NULL;
}

/* A receive cannot end without its partner. A send may have been buffered, so it is to blame only
 * if nothing else in the wait explains it. */
static bool wait_is_stuck(const struct search *search, struct node *node,
                          const struct queue_entry *wait)
{
    bool is_sure = false, is_suspect = false, is_explained = false;
    for (size_t i = 0; i < node->entry_count; i++) {
        const struct queue_entry *operation = node->entries[i];
        if (operation->wait != wait->wait || queue_entry_is_wait(operation))
            continue;
        int64_t blocker = blocker_of(search, node, operation);
        if (blocker == NOBODY && wait->kind == QUEUE_WAIT_FOR_ANY)
            return false;
        is_explained |= blocker == NOBODY && lacks_partner(search, operation);
        if (blocker == NOBODY || is_sure)
            continue;
        node->awaited = blocker;
        node->stuck.operation = operation;
        is_suspect = true;
        is_sure = operation->kind == QUEUE_RECEIVE || operation->kind == QUEUE_PROBE;
    }
    /* A wait for any may include requests that we know nothing of. */
    if (!search->wants_certainty && wait->count < SETTLED_NS)
        return false;
    return (is_sure && wait->kind != QUEUE_WAIT_FOR_ANY) ||
           (is_suspect && !is_explained && wait->count >= SETTLED_NS);
}

static bool node_is_stuck(const struct search *search, struct node *node)
{
    for (size_t i = node->entry_count; i-- > 0;)
        if (queue_entry_is_wait(node->entries[i]) && !wait_is_stuck(search, node, node->entries[i]))
            return false;
    return true;
}

static void add_node(struct search *search, struct node *node, const struct snapshot *snapshot)
{
    node->stuck.snapshot = snapshot;
    search->knows_all_ranks &= queues_are_known(snapshot);
    if (!queues_are_known(snapshot) ||
        (search->wants_certainty &&
         (queue_find(snapshot, QUEUE_FREE_THREAD, -1) || queue_find(snapshot, QUEUE_POLL, -1))))
        return;
    for (size_t i = 0; i < snapshot->queue_size; i++)
        if (snapshot->queue[i].wait)
            ARRAY_APPEND(node->entries, node->entry_count, &snapshot->queue[i]);
    if (queue_find(snapshot, QUEUE_WAIT, -1) || queue_find(snapshot, QUEUE_WAIT_FOR_ANY, -1) ||
        queue_find(snapshot, QUEUE_POLL, -1))
        int_map_put(&search->stuck, snapshot->rank, node);
}

static void release_those_that_can_go_on(struct search *search, struct node *nodes, size_t count)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < count; i++) {
            uint32_t rank = nodes[i].stuck.snapshot->rank;
            if (is_stuck(search, rank) && !node_is_stuck(search, &nodes[i]))
                changed = int_map_remove(&search->stuck, rank);
        }
    }
}

/* Every rank that is left waits for another such, so each walk ends in a cycle. */
static void walk_from(const struct search *search, struct node *start, size_t walk,
                      struct deadlocks *deadlocks)
{
    struct node *end = start;
    for (; !end->walk; end = int_map_get(&search->stuck, end->awaited))
        end->walk = walk;
    for (struct node *node = start; node != end; node = int_map_get(&search->stuck, node->awaited))
        rank_set_add(&deadlocks->behind, node->stuck.snapshot->rank);
    if (end->walk != walk)
        return;
    struct cycle cycle = {0};
    for (struct node *node = end; !cycle.count || node != end;
         node = int_map_get(&search->stuck, node->awaited))
        ARRAY_APPEND(cycle.ranks, cycle.count, node->stuck);
    ARRAY_APPEND(deadlocks->cycles, deadlocks->count, cycle);
}

static struct deadlocks find_cycles(const struct matching *matching, bool wants_certainty)
{
    const struct survey *survey = matching->survey;
    struct search search = {matching, .knows_all_ranks = survey->count == survey->job_size,
                            wants_certainty};
    struct node *nodes = allocate(survey->count * sizeof *nodes);
    for (size_t i = 0; i < survey->count; i++)
        add_node(&search, &nodes[i], survey->snapshots[i]);
    release_those_that_can_go_on(&search, nodes, survey->count);
    struct deadlocks deadlocks = {.is_certain = wants_certainty};
    for (size_t i = 0; i < survey->count; i++) {
        if (is_stuck(&search, nodes[i].stuck.snapshot->rank))
            walk_from(&search, &nodes[i], i + 1, &deadlocks);
        free(nodes[i].entries);
    }
    free(nodes);
    int_map_clear(&search.stuck, NULL);
    return deadlocks;
}

/* 0 unless it only waits for other ranks. MPI-IO may rightly take any time. */
static uint64_t time_waited(const struct snapshot *snapshot)
{
    uint64_t least = 0;
    for (const struct queue_entry *entry = snapshot->queue;
         entry && entry < snapshot->queue + snapshot->queue_size; entry++) {
        if (!queue_entry_is_wait(entry))
            continue;
        if (!entry->name || strncmp(entry->name, "MPI_File_", strlen("MPI_File_")) == 0)
            return 0;
        least = least && least < entry->count ? least : entry->count;
    }
    return least;
}

static uint64_t find_standstill(const struct survey *survey)
{
    uint64_t least = survey->count && survey->count == survey->job_size ? UINT64_MAX : 0;
    for (size_t i = 0; i < survey->count; i++) {
        uint64_t waited = time_waited(survey->snapshots[i]);
        least = waited < least ? waited : least;
    }
    return least >= STANDSTILL_NS ? least : 0;
}

struct deadlocks deadlocks_find(const struct matching *matching)
{
    struct deadlocks deadlocks = find_cycles(matching, true);
    if (!deadlocks.count)
        deadlocks = find_cycles(matching, false);
    if (!deadlocks.count)
        deadlocks.standstill_ns = find_standstill(matching->survey);
    return deadlocks;
}

void deadlocks_release(struct deadlocks *deadlocks)
{
    for (size_t i = 0; i < deadlocks->count; i++)
        free(deadlocks->cycles[i].ranks);
    free(deadlocks->cycles);
    rank_set_release(&deadlocks->behind);
}
