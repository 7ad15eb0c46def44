#include "tracer/library/slot_reader.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/library/logged_calls.h"

enum {
    RESULT_ERROR_MAX = 4095
};

struct slot_reader *slot_reader_create(struct library_thread *thread)
{
    struct library *library = thread->library;
    struct pool_slot *memory = pool_slot_create(thread->interposer->image->pool, 1);
    if (!memory)
        return NULL;
    struct slot_reader *reader = allocate(sizeof *reader);
    *reader = (struct slot_reader){.thread = thread, .memory = memory, .slot = memory->memory};
    reader->slot->process = (uint32_t)thread->actor->account->number;
    library->readers =
        reallocate(library->readers, (library->reader_count + 1) * sizeof(struct slot_reader *));
    library->readers[library->reader_count++] = reader;
    return reader;
}

bool slot_reader_add_site(struct slot_reader *reader, const struct call_site *site, struct site row)
{
    if (reader->site_count == SITE_LIMIT)
        return false;
    row.id = site->id;
    row.mode = site->mode;
    row.shortest = UINT64_MAX;
    reader->slot->sites[reader->site_count] = row;
    ARRAY_APPEND(reader->sites, reader->site_count, (struct slot_site){.site = site});
    uint16_t *index = reader->slot->site_index;
    uint64_t at = hash_bits(row.address ^ row.context, SITE_INDEX_BITS);
    for (int tries = 0; tries < SITE_LIMIT && index[at]; tries++)
        at = (at + 1) % (1 << SITE_INDEX_BITS);
    index[at] = reader->site_count;
    return true;
}

void slot_readers_forget_code(const struct library_thread *thread, struct address_range code)
{
    for (size_t i = 0; i < thread->library->reader_count; i++) {
        struct slot_reader *reader = thread->library->readers[i];
        for (size_t k = 0;
             reader->thread->interposer == thread->interposer && k < reader->site_count; k++)
            if (range_has(code, reader->slot->sites[k].address))
                reader->slot->sites[k].address = 0;
    }
}

bool slot_reader_is_in_mpi(const struct slot_reader *reader)
{
    for (uint32_t i = 0; reader && i < reader->slot->depth && i < DEPTH_LIMIT; i++) {
        uint16_t site = reader->slot->calls[i].site;
        if (site < reader->site_count && reader->sites[site].site->function->is_mpi)
            return true;
    }
    return false;
}

static void give_up(struct slot_reader *reader)
{
    library_report_loss(reader->thread, "the program overwrote the record of its library calls");
    reader->is_damaged = true;
    reader->tail = reader->head;
    __atomic_store_n(&reader->slot->tail, reader->tail, __ATOMIC_RELEASE);
}

void slot_reader_refresh(struct slot_reader *reader)
{
    reader->head = __atomic_load_n(&reader->slot->head, __ATOMIC_ACQUIRE);
    if (reader->is_damaged || reader->head - reader->tail > EVENT_CAPACITY)
        give_up(reader);
}

/* A function's type is unknown, so an int that looks like an error is taken for one. */
static inline int64_t result_of(const struct call_site *site, int64_t word)
{
    if (word == UNKNOWN || site->mpi.traits & MPI_TRAIT_RETURNS_TIME)
        return UNKNOWN;
    bool is_int =
        site->function->is_mpi || (word <= UINT32_MAX && word > UINT32_MAX - RESULT_ERROR_MAX);
    return is_int ? (int32_t)word : word;
}

static inline bool feed_event(struct slot_reader *reader, const struct event *event)
{
    struct library *library = reader->thread->library;
    int64_t time = ring_clock_convert(library->clock, event->stamp);
    uint32_t kind = event->kind, number = event->site;
    const struct call_site *site = number < reader->site_count ? reader->sites[number].site : NULL;
    if (kind <= EVENT_RESUME) {
        if (!site || site->mode != MODE_LOG || reader->depth == DEPTH_LIMIT)
            return false;
        if (kind == EVENT_ENTER)
            logged_call_begin(reader, event, time, site);
        else
            logged_call_resume(reader, event, site);
        return true;
    }
    struct logged_call *call = reader->depth ? reader->calls[reader->depth - 1] : NULL;
    if (!call || !site || call->site != site || kind > EVENT_JUMP)
        return false;
    if (call->is_elsewhere) {
        if (kind != EVENT_DETAILS)
            logged_call_close(reader);
        return true;
    }
    struct record *record = &call->entry.record;
    logged_call_take_details(library, call, &event->details);
    if (kind == EVENT_RETURN || kind == EVENT_ABANDON || kind == EVENT_JUMP)
        record->call.duration = time > record->time ? time - record->time : 0;
    if (kind == EVENT_RETURN)
        record->call.result = result_of(site, event->result);
    if (kind >= EVENT_PARK)
        logged_call_park(reader);
    else if (kind != EVENT_DETAILS)
        logged_call_close(reader);
    return true;
}

void slot_reader_feed(struct slot_reader *reader, uint64_t last)
{
    while (reader->tail != reader->head && slot_reader_next_stamp(reader) <= last)
        if (!feed_event(reader, &reader->slot->events[reader->tail++ % EVENT_CAPACITY]))
            give_up(reader);
    __atomic_store_n(&reader->slot->tail, reader->tail, __ATOMIC_RELEASE);
}

static int64_t nanoseconds(const struct slot_reader *reader, uint64_t ticks)
{
    double ns = (double)ticks * reader->thread->library->clock->ns_per_tick;
    return ns < (double)INT64_MAX ? (int64_t)ns : UNKNOWN;
}

static void report_site(struct slot_reader *reader, struct slot_site *taken, struct site row,
                        struct record record)
{
    bool has_ended = row.shortest != UINT64_MAX;
    record.site_counts.site = taken->site->id;
    record.site_counts.count = (int64_t)(row.count - taken->count);
    record.site_counts.time_ns = nanoseconds(reader, row.ticks - taken->ticks);
    record.site_counts.bytes = (int64_t)(row.bytes - taken->bytes);
    record.site_counts.unsized = (int64_t)(row.unsized - taken->unsized);
    record.site_counts.shortest_ns = has_ended ? nanoseconds(reader, row.shortest) : UNKNOWN;
    record.site_counts.longest_ns = has_ended ? nanoseconds(reader, row.longest) : UNKNOWN;
    *taken = (struct slot_site){taken->site, row.count, row.bytes, row.unsized, row.ticks};
    journal_add(reader->thread->library->observer->journal, &record);
}

void slot_reader_report_counts(struct slot_reader *reader)
{
    const struct library *library = reader->thread->library;
    const struct actor *actor = reader->thread->actor;
    struct record record =
        account_record(actor->account, RECORD_SITE_COUNTS, actor->tid, library->clock->now.time);
    for (size_t i = 0; i < reader->site_count && !reader->is_damaged; i++) {
        struct slot_site *taken = &reader->sites[i];
        struct site row = reader->slot->sites[i];
        if (row.id != taken->site->id || row.count < taken->count)
            give_up(reader);
        else if (taken->site->mode >= MODE_COUNT &&
                 (row.count != taken->count || row.ticks != taken->ticks ||
                  row.bytes != taken->bytes))
            report_site(reader, taken, row, record);
    }
    if (!reader->logged)
        return;
    record.kind = RECORD_TOTALS;
    record.totals.number = LIBRARY_CALL_NUMBERS;
    record.totals.count = reader->logged;
    reader->logged = 0;
    journal_add(library->observer->journal, &record);
}

void slot_reader_destroy(struct slot_reader *reader)
{
    if (!reader)
        return;
    struct library *library = reader->thread->library;
    if (reader->tail != reader->head)
        give_up(reader);
    while (reader->depth) /* another thread may yet go on with them */
        logged_call_park(reader);
    slot_reader_report_counts(reader);
    size_t at = 0;
    while (library->readers[at] != reader)
        at++;
    library->readers[at] = library->readers[--library->reader_count];
    for (int i = 0; i < DEPTH_LIMIT; i++)
        free(reader->calls[i]);
    pool_slot_release(reader->memory);
    free(reader->sites);
    free(reader);
}
