#include "reports/queues/queue_text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/call_sites/location.h"
#include "reports/queues/deadlock.h"
#include "reports/queues/each_world.h"
#include "reports/text/library_line.h"

enum {
    CYCLE_SHOWN = 16, /* ranks */
};

struct printer {
    struct buffer *out;
    struct symbolizer *symbolizer;
    bool names_worlds;
    unsigned world_count;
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

char *queue_group_name(const struct snapshot *snapshot, int32_t id)
{
    const struct queue_entry *group = queue_find(snapshot, QUEUE_GROUP, id);
    if (group && group->name)
        return display_name(text_of(group->name));
    return copy_string(id == COMM_UNKNOWN ? "an unknown communicator" : comm_name(id).text);
}

static void put_group(struct buffer *out, const struct snapshot *snapshot, int32_t id)
{
    char *name = queue_group_name(snapshot, id);
    put_format(out, "on %s", name);
    free(name);
}

static bool is_pending(const struct queue_entry *entry)
{
    return entry->kind >= QUEUE_SEND && entry->kind <= QUEUE_COLLECTIVE;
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
        if (!queue_entry_is_wait(entry))
            continue;
        put_string(printer->out, waits++ ? ", and " : "");
        put_string(printer->out, entry->kind == QUEUE_POLL ? "polling with " : "in ");
        put_call(printer, snapshot, entry);
        put_format(printer->out, " for %s", lasting(entry->count).text);
    }
    if (!snapshot->queue_size)
        put_sentence(printer->out, text_of(snapshot->trouble ? snapshot->trouble
                                                             : "its MPI calls are not traced"));
    else if (queue_find(snapshot, QUEUE_OUTSIDE_MPI, -1))
        put_string(printer->out, "before the end of MPI_Init, or after MPI_Finalize");
    else if (queue_find(snapshot, QUEUE_FINALIZING, -1))
        put_format(printer->out, "%sas it entered MPI_Finalize", waits ? ", " : "");
    else if (!waits)
        put_string(printer->out, "not waiting in MPI");
    else if (queue_find(snapshot, QUEUE_FREE_THREAD, -1))
        put_string(printer->out, "; it may still go on by itself");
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
        if (is_pending(&snapshot->queue[i]))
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
    if (!meeting->absent.range_count && !meeting->left.range_count)
        return;
    put_string(printer->out, "collective: ");
    put_counted_ranks(printer->out, &meeting->present);
    put_string(printer->out, " in ");
    put_call(printer, meeting->snapshot, meeting->entry);
    put_char(printer->out, ' ');
    put_collective(printer->out, meeting->snapshot, meeting->entry);
    if (meeting->absent.range_count) {
        put_string(printer->out, "; not entered by ");
        put_counted_ranks(printer->out, &meeting->absent);
    } else {
        put_string(printer->out, "; already left by ");
        put_counted_ranks(printer->out, &meeting->left);
        put_string(printer->out, ", so their counts or calls may differ");
    }
    put_char(printer->out, '\n');
}

static void put_cycle(const struct printer *printer, const struct cycle *cycle, bool is_certain)
{
    size_t shown = cycle->count < CYCLE_SHOWN ? cycle->count : CYCLE_SHOWN;
    put_string(printer->out, is_certain ? "deadlock: " : "possible deadlock: ");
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
        put_cycle(printer, &deadlocks.cycles[i], deadlocks.is_certain);
    if (deadlocks.behind.range_count) {
        put_string(printer->out, "held up by that: ");
        put_counted_ranks(printer->out, &deadlocks.behind);
        put_char(printer->out, '\n');
    }
    if (deadlocks.standstill_ns)
        put_format(printer->out,
                   "possible deadlock: every rank has been in its MPI call for at least %s\n",
                   lasting(deadlocks.standstill_ns).text);
    else if (!deadlocks.count)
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

static void put_world(void *context, uint32_t world, const struct survey *survey)
{
    struct printer *printer = context;
    struct buffer *out = printer->out;
    if (printer->names_worlds)
        put_format(out, "%sworld %" PRIu32 "\n", printer->world_count++ ? "\n" : "", world);
    for (size_t i = 0; i < survey->count; i++)
        put_rank(printer, survey->snapshots[i]);
    struct rank_set silent = survey_silent_ranks(survey);
    if (silent.range_count) {
        put_counted_ranks(out, &silent);
        put_format(out, " %s\n", survey_silence(survey));
    }
    rank_set_release(&silent);
    if (survey_has_queues(survey) || !survey->count)
        put_conclusions(printer, survey);
}

void put_queues(struct buffer *out, struct symbolizer *symbolizer, const struct survey *survey)
{
    survey_visit_worlds(survey, put_world,
                        &(struct printer){out, symbolizer, survey_has_worlds(survey), 0});
}

struct leftovers {
    uint64_t messages, requests;
};

static void count_leftovers(void *context, uint32_t world, const struct survey *survey)
{
    (void)world;
    struct leftovers *leftovers = context;
    struct matching matching;
    matching_make(&matching, survey);
    for (size_t i = 0; i < matching.send_count; i++)
        leftovers->messages += matching.sends[i].count;
    matching_release(&matching);
    for (size_t i = 0; i < survey->count; i++)
        for (size_t k = 0; k < survey->snapshots[i]->queue_size; k++)
            leftovers->requests += is_pending(&survey->snapshots[i]->queue[k]);
}

char *queues_leftovers_sentence(const struct survey *survey)
{
    struct leftovers leftovers = {0};
    survey_visit_worlds(survey, count_leftovers, &leftovers);
    if (!leftovers.messages && !leftovers.requests)
        return NULL;
    return format_string(
        "at MPI_Finalize, %s not received and %s not completed; `lanltrace queues` lists them",
        counted(leftovers.messages, "message was", "messages were").text,
        counted(leftovers.requests, "request was", "requests were").text);
}
