#include "reports/queues/queue_text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/call_sites/location.h"
#include "reports/queues/deadlock.h"
#include "reports/text/library_line.h"

enum {
    CYCLE_SHOWN = 16, /* ranks */
};

struct printer {
    struct buffer *out;
    struct symbolizer *symbolizer;
};

static void put_call(const struct printer *printer, const struct snapshot *snapshot,
                     const struct queue_entry *entry)
{
    const struct code_module *module =
        entry->module == NO_MODULE ? NULL : &snapshot->modules[entry->module];
    const char *function = entry->name ? entry->name : "a call";
    char *location = location_of(printer->symbolizer, module, entry->offset, function);
    put_sentence(printer->out, text_of(function));
    put_string(printer->out, " at ");
    put_display_name(printer->out, text_of(location));
    free(location);
}

static void put_group(struct buffer *out, const struct snapshot *snapshot, int32_t id)
{
    const struct queue_entry *group = queue_find(snapshot, QUEUE_GROUP, id);
    put_string(out, "on ");
    if (group && group->name)
        put_display_name(out, text_of(group->name));
    else
        put_string(out, id == COMM_UNKNOWN ? "an unknown communicator" : comm_name(id).text);
}

static void put_collective(struct buffer *out, const struct snapshot *snapshot,
                           const struct queue_entry *entry)
{
    put_group(out, snapshot, entry->group);
    if (entry->peer >= 0)
        put_format(out, " with root %" PRId32, entry->peer);
}

static void put_envelope(struct buffer *out, const struct snapshot *snapshot,
                         const struct queue_entry *entry)
{
    if (entry->peer >= 0)
        put_format(out, "rank %" PRId32, entry->peer);
    else
        put_string(out, entry->peer == PEER_ANY ? "any rank" : "an unknown rank");
    if (entry->tag == TAG_ANY)
        put_string(out, ", any tag, ");
    else
        put_format(out, ", tag %" PRId32 ", ", entry->tag);
    if (entry->bytes != UNKNOWN)
        put_format(out, "%" PRId64 " %s, ", entry->bytes, entry->bytes == 1 ? "byte" : "bytes");
    put_group(out, snapshot, entry->group);
}

static void put_operation(const struct printer *printer, const struct snapshot *snapshot,
                          const struct queue_entry *entry)
{
    static const char *const leads[] = {[QUEUE_SEND] = "send to ",
                                        [QUEUE_RECEIVE] = "receive from ",
                                        [QUEUE_PROBE] = "probe for ",
                                        [QUEUE_COLLECTIVE] = "collective "};
    put_string(printer->out, leads[entry->kind]);
    if (entry->kind == QUEUE_COLLECTIVE)
        put_collective(printer->out, snapshot, entry);
    else
        put_envelope(printer->out, snapshot, entry);
    put_string(printer->out, ": ");
    put_call(printer, snapshot, entry);
    put_char(printer->out, '\n');
}

static int earlier_first(const void *left, const void *right)
{
    const struct queue_entry *a = left, *b = right;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->kind, b->kind);
}

static void put_state(const struct printer *printer, const struct snapshot *snapshot)
{
    size_t waits = 0;
    for (size_t i = 0; i < snapshot->queue_size; i++) {
        const struct queue_entry *entry = &snapshot->queue[i];
        if (entry->kind != QUEUE_WAIT && entry->kind != QUEUE_WAIT_FOR_ANY)
            continue;
        put_string(printer->out, waits++ ? ", and in " : "in ");
        put_call(printer, snapshot, entry);
        put_format(printer->out, " for %s", lasting(entry->count).text);
    }
    if (!snapshot->queue_size)
        put_sentence(printer->out, text_of(snapshot->trouble ? snapshot->trouble
                                                             : "its MPI calls are not traced"));
    else if (queue_find(snapshot, QUEUE_OUTSIDE_MPI, -1))
        put_string(printer->out, "before the end of MPI_Init, or after MPI_Finalize");
    else if (!waits)
        put_string(printer->out, "not waiting in MPI");
    else if (queue_find(snapshot, QUEUE_FREE_THREAD, -1))
        put_string(printer->out, "; it can still go on, so it is in no deadlock");
    if (queues_have_overflowed(snapshot))
        put_string(printer->out, "; it has too many requests, peers or tags for all to be known");
}

static void put_rank(const struct printer *printer, const struct snapshot *snapshot)
{
    put_format(printer->out, "rank %" PRIu32 ": ", snapshot->rank);
    put_state(printer, snapshot);
    put_char(printer->out, '\n');
    struct queue_entry *pending = allocate(snapshot->queue_size * sizeof *pending);
    size_t count = 0;
    for (size_t i = 0; i < snapshot->queue_size; i++)
        if (snapshot->queue[i].kind >= QUEUE_SEND && snapshot->queue[i].kind <= QUEUE_COLLECTIVE)
            pending[count++] = snapshot->queue[i];
    qsort(pending, count, sizeof *pending, earlier_first);
    for (size_t i = 0; i < count; i++) {
        put_string(printer->out, "  ");
        put_operation(printer, snapshot, &pending[i]);
    }
    free(pending);
}

static void put_unmatched(const struct printer *printer, const struct unmatched_send *send)
{
    put_format(printer->out, "unmatched send: from rank %" PRIu32 " to ", send->sender->rank);
    put_envelope(printer->out, send->sender, send->channel);
    put_string(printer->out, ": ");
    put_call(printer, send->sender, send->channel);
    if (send->count > 1)
        put_format(printer->out, " (the last of %" PRIu64 ")", send->count);
    put_char(printer->out, '\n');
}

static void put_meeting(const struct printer *printer, const struct meeting *meeting)
{
    if (!meeting->absent.range_count)
        return;
    put_string(printer->out, "collective: ");
    put_counted_ranks(printer->out, &meeting->present);
    put_string(printer->out, " in ");
    put_call(printer, meeting->snapshot, meeting->entry);
    put_char(printer->out, ' ');
    put_collective(printer->out, meeting->snapshot, meeting->entry);
    put_string(printer->out, "; not entered by ");
    put_counted_ranks(printer->out, &meeting->absent);
    put_char(printer->out, '\n');
}

static void put_cycle(const struct printer *printer, const struct cycle *cycle)
{
    size_t shown = cycle->count < CYCLE_SHOWN ? cycle->count : CYCLE_SHOWN;
    put_string(printer->out, "deadlock: ");
    for (size_t i = 0; i < shown; i++)
        put_format(printer->out, "rank %" PRIu32 " -> ", cycle->ranks[i].snapshot->rank);
    if (shown < cycle->count)
        put_format(printer->out, "(%zu more) -> ", cycle->count - shown);
    put_format(printer->out, "rank %" PRIu32 "\n", cycle->ranks->snapshot->rank);
    for (size_t i = 0; i < shown; i++) {
        const struct stuck_rank *stuck = &cycle->ranks[i];
        put_format(printer->out, "  rank %" PRIu32 " waits for its ", stuck->snapshot->rank);
        put_operation(printer, stuck->snapshot, stuck->operation);
    }
}

static void put_conclusions(const struct printer *printer, const struct survey *survey)
{
    struct matching matching;
    matching_make(&matching, survey);
    struct deadlocks deadlocks = deadlocks_find(&matching);
    put_char(printer->out, '\n');
    for (size_t i = 0; i < matching.send_count; i++)
        put_unmatched(printer, &matching.sends[i]);
    for (size_t i = 0; i < matching.meeting_count; i++)
        put_meeting(printer, matching.meetings[i]);
    for (size_t i = 0; i < deadlocks.count; i++)
        put_cycle(printer, &deadlocks.cycles[i]);
    if (deadlocks.behind.range_count) {
        put_string(printer->out, "held up by that: ");
        put_counted_ranks(printer->out, &deadlocks.behind);
        put_char(printer->out, '\n');
    }
    if (!deadlocks.count)
        put_string(printer->out, "no cycle of waits was found\n");
    deadlocks_release(&deadlocks);
    matching_release(&matching);
}

bool survey_has_queues(const struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        if (survey->snapshots[i]->queue_size)
            return true;
    return false;
}

static void put_world(struct buffer *out, struct symbolizer *symbolizer,
                      const struct survey *survey)
{
    const struct printer printer = {out, symbolizer};
    for (size_t i = 0; i < survey->count; i++)
        put_rank(&printer, survey->snapshots[i]);
    struct rank_set silent = survey_silent_ranks(survey);
    if (silent.range_count) {
        put_counted_ranks(out, &silent);
        put_string(out, " did not answer\n");
    }
    rank_set_release(&silent);
    if (survey_has_queues(survey) || !survey->count)
        put_conclusions(&printer, survey);
}

/* A survey of one world, in its own ranks. Its snapshots share all that they point at. */
static struct survey select_world(const struct survey *survey, uint32_t world)
{
    struct survey part = {0};
    uint32_t first = rank_id(world, 0), last = rank_id(world, UINT32_MAX);
    for (size_t i = 0; i < survey->asked.range_count; i++) {
        struct rank_range range = survey->asked.ranges[i];
        if (range.last >= first && range.first <= last)
            rank_set_add_range(&part.asked, (range.first > first ? range.first : first) - first,
                               (range.last < last ? range.last : last) - first);
    }
    /* The size of one world is known only if all ranks were asked. */
    if (rank_set_size(&survey->asked) == survey->job_size)
        part.job_size = rank_set_size(&part.asked);
    for (size_t i = 0; i < survey->count; i++) {
        if (world_of(survey->snapshots[i]->rank) != world)
            continue;
        struct snapshot *copy = copy_bytes(survey->snapshots[i], sizeof *copy);
        copy->rank -= first;
        ARRAY_APPEND(part.snapshots, part.count, copy);
    }
    return part;
}

void put_queues(struct buffer *out, struct symbolizer *symbolizer, const struct survey *survey)
{
    const struct rank_set *asked = &survey->asked;
    uint32_t last = asked->range_count ? world_of(asked->ranges[asked->range_count - 1].last) : 0;
    if (!last) {
        put_world(out, symbolizer, survey);
        return;
    }
    const char *gap = "";
    for (uint32_t world = 0; world <= last; world++) {
        struct survey part = select_world(survey, world);
        if (part.asked.range_count) {
            put_format(out, "%sworld %" PRIu32 "\n", gap, world);
            put_world(out, symbolizer, &part);
            gap = "\n";
        }
        while (part.count)
            free(part.snapshots[--part.count]);
        survey_release(&part);
    }
}
