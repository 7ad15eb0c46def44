#include "reports/calls/call_totals.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/rank_id.h"
#include "reports/reader/last_looks.h"

/* Less of a lead than this, or than a tenth of the run, may be chance. */
#define LEAD_MIN_NS (SECOND_NS / 2)

static int most_time_first(const void *left, const void *right)
{
    const struct function_total *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns)
                                    : strcmp(a->function, b->function);
}

static int least_time_first(const void *left, const void *right)
{
    const struct rank_time *a = left, *b = right;
    return a->ns != b->ns ? COMPARE(a->ns, b->ns) : COMPARE(a->rank, b->rank);
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct rank_pair *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes)
           : a->from != b->from ? COMPARE(a->from, b->from)
                                : COMPARE(a->to, b->to);
}

static void add_functions(struct call_totals *totals, const struct call_counts *by_rank)
{
    struct string_map indexes = {0};
    for (const struct call_count *row = by_rank->rows; row && row < by_rank->rows + by_rank->count;
         row++) {
        size_t index = string_map_enter(&indexes, text_of(row->site->function))->index;
        if (index >= totals->function_count)
            ARRAY_APPEND(totals->functions, totals->function_count,
                         (struct function_total){.function = row->site->function});
        struct function_total *total = &totals->functions[index];
        total->calls += row->calls;
        total->bytes += row->bytes;
        total->unsized += row->unsized;
        total->time_ns += row->time_ns;
    }
    string_map_clear(&indexes, NULL);
    if (totals->function_count)
        qsort(totals->functions, totals->function_count, sizeof *totals->functions,
              most_time_first);
}

static void add_ranks(struct call_totals *totals, const struct run *run,
                      const struct call_counts *by_rank)
{
    struct rank_time *all = NULL;
    struct rank_set callers = {0};
    size_t count = 0;
    for (const struct call_count *row = by_rank->rows; row && row < by_rank->rows + by_rank->count;
         row++) {
        rank_set_add(&callers, row->most.rank);
        if (!row->site->is_mpi)
            continue;
        if (!count || all[count - 1].rank != row->most.rank)
            ARRAY_APPEND(all, count, (struct rank_time){row->most.rank, 0});
        all[count - 1].ns += site_is_communication(row->site) ? row->time_ns : 0;
    }
    for (size_t i = 0; i < run_size(run).streams; i++)
        if (rank_set_has(&callers, run_stream(run, i)->rank))
            totals->traced_ns += run_stream(run, i)->last_time - run_stream(run, i)->first_time;
    totals->awaited = all;
    if (count > 1 && world_of(all[0].rank) == world_of(all[count - 1].rank)) {
        qsort(all, count, sizeof *all, least_time_first);
        uint64_t tenth = totals->traced_ns / rank_set_size(&callers) / 10;
        totals->median_wait_ns = all[count / 2].ns;
        while (totals->median_wait_ns - all[totals->awaited_count].ns >
               (tenth > LEAD_MIN_NS ? tenth : LEAD_MIN_NS))
            totals->awaited_count++;
    }
    rank_set_release(&callers);
}

static void add_sender(struct call_totals *totals, const struct snapshot *snapshot)
{
    struct int_map places = {0};
    for (size_t i = 0; i < snapshot->queue_size; i++) {
        const struct queue_entry *entry = &snapshot->queue[i];
        totals->lacks_pairs |= entry->kind == QUEUE_OVERFLOW;
        if (entry->kind != QUEUE_SENT || entry->peer < 0)
            continue;
        if (!int_map_get(&places, entry->peer)) {
            ARRAY_APPEND(totals->pairs, totals->pair_count,
                         (struct rank_pair){snapshot->rank,
                                            .to = rank_id(world_of(snapshot->rank), entry->peer)});
            int_map_put(&places, entry->peer, (void *)totals->pair_count);
        }
        struct rank_pair *pair = &totals->pairs[(size_t)int_map_get(&places, entry->peer) - 1];
        pair->messages += entry->count;
        pair->bytes += entry->order;
    }
    totals->lacks_pairs |= text_equal(text_of(snapshot->trouble), text_of(SNAPSHOT_IS_CUT));
    int_map_clear(&places, NULL);
}

static void add_pairs(struct call_totals *totals, const struct run *run,
                      const struct call_counts *by_rank)
{
    struct rank_set senders = {0};
    for (size_t i = 0; i < by_rank->count; i++)
        if (by_rank->rows[i].site->is_mpi)
            rank_set_add(&senders, by_rank->rows[i].most.rank);
    struct last_look_list looks = last_looks_read(run, true);
    uint64_t found = 0;
    for (size_t i = 0; i < looks.count; i++) {
        const struct snapshot *snapshot = looks.items[i].snapshot;
        if (snapshot && snapshot->queue_size && rank_set_has(&senders, snapshot->rank)) {
            add_sender(totals, snapshot);
            found++;
        }
    }
    totals->lacks_pairs |= found < rank_set_size(&senders);
    last_looks_release(&looks);
    rank_set_release(&senders);
    if (totals->pair_count)
        qsort(totals->pairs, totals->pair_count, sizeof *totals->pairs, most_bytes_first);
}

struct call_totals call_totals_gather(const struct run *run, const struct rank_set *ranks)
{
    struct call_totals totals = {0};
    struct call_counts by_rank = call_counts_gather(run, ranks, true);
    add_functions(&totals, &by_rank);
    add_ranks(&totals, run, &by_rank);
    add_pairs(&totals, run, &by_rank);
    free(by_rank.rows);
    return totals;
}

void call_totals_release(struct call_totals *totals)
{
    free(totals->functions);
    free(totals->awaited);
    free(totals->pairs);
}
