#include "tracer/events/journal.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/record_layout.h"

enum {
    WAITING_BYTES_MAX = 512 * 1024
};

struct journal {
    record_sink *sink;
    repeats_sink *repeat;
    void *context;
    struct journal_entry queue; /* the head of a circular list, whose first entry is always open */
    size_t waiting_bytes;
    int64_t last_call_id;
    int64_t last_time;
};

struct journal *journal_create(record_sink *sink, repeats_sink *repeat, void *context)
{
    struct journal *journal = allocate(sizeof *journal);
    journal->sink = sink;
    journal->repeat = repeat;
    journal->context = context;
    journal->queue.previous = journal->queue.next = &journal->queue;
    return journal;
}

void journal_destroy(struct journal *journal)
{
    free(journal);
}

static void link_before(struct journal_entry *place, struct journal_entry *entry)
{
    entry->previous = place->previous;
    entry->next = place;
    place->previous->next = entry;
    place->previous = entry;
}

static void unlink_entry(struct journal_entry *entry)
{
    entry->previous->next = entry->next;
    entry->next->previous = entry->previous;
}

static void release_waiting(struct journal *journal)
{
    struct journal_entry *entry = journal->queue.next;
    while (entry->copied_size) {
        struct journal_entry *next = entry->next;
        journal->sink(journal->context, &entry->record);
        journal->waiting_bytes -= entry->copied_size;
        free(entry);
        entry = next;
    }
    journal->queue.next = entry;
    entry->previous = &journal->queue;
}

static void begin_first_call(struct journal *journal)
{
    struct journal_entry *entry = journal->queue.next;
    entry->record.kind = RECORD_CALL_BEGIN;
    entry->record.call.id = ++journal->last_call_id;
    journal->sink(journal->context, &entry->record);
    entry->record.kind = RECORD_CALL_END;
    unlink_entry(entry);
    release_waiting(journal);
}

static int list_texts(const struct record *record, uint16_t places[OTHER_FIELDS_MAX])
{
    if (record_is_call(record)) {
        memcpy(places, call_text_fields, sizeof call_text_fields);
        return CALL_TEXT_FIELDS;
    }
    int count = 0;
    for (int i = 0; i < OTHER_FIELDS_MAX; i++)
        if (other_fields[record->kind][i].is_text)
            places[count++] = other_fields[record->kind][i].at;
    return count;
}

static void wait_before(struct journal *journal, struct journal_entry *place,
                        const struct record *record)
{
    uint16_t places[OTHER_FIELDS_MAX];
    int text_count = list_texts(record, places);
    size_t size = sizeof(struct journal_entry);
    for (int i = 0; i < text_count; i++)
        size += TEXT_AT(record, places[i]).size;

    struct journal_entry *copy = reallocate(NULL, size);
    copy->record = *record;
    copy->copied_size = size;
    char *storage = (char *)(copy + 1);
    for (int i = 0; i < text_count; i++) {
        struct text *text = &TEXT_AT(&copy->record, places[i]);
        if (text->data)
            text->data = memcpy(storage, text->data, text->size);
        storage += text->size;
    }
    link_before(place, copy);
    journal->waiting_bytes += size;
    while (journal->waiting_bytes > WAITING_BYTES_MAX)
        begin_first_call(journal);
}

void journal_add(struct journal *journal, const struct record *record)
{
    if (record->time > journal->last_time)
        journal->last_time = record->time;
    if (journal->queue.next == &journal->queue)
        journal->sink(journal->context, record);
    else
        wait_before(journal, &journal->queue, record);
}

bool journal_add_repeats(struct journal *journal, const struct repeats *repeats)
{
    if (journal->queue.next != &journal->queue)
        return false;
    if (repeats->times[repeats->count - 1].start > journal->last_time)
        journal->last_time = repeats->times[repeats->count - 1].start;
    journal->repeat(journal->context, repeats);
    return true;
}

void journal_open(struct journal *journal, struct journal_entry *entry)
{
    /* A thread can be preempted between reading the clock and showing its call. The call had not
     * begun when the later records were taken, so their time is the truer one. */
    if (entry->record.time < journal->last_time)
        entry->record.time = journal->last_time;
    journal->last_time = entry->record.time;
    entry->record.kind = RECORD_CALL;
    entry->record.call.id = 0;
    entry->copied_size = 0;
    link_before(&journal->queue, entry);
}

void journal_close(struct journal *journal, struct journal_entry *entry)
{
    if (entry->record.kind == RECORD_CALL_END) {
        entry->record.time = journal->last_time;
        journal_add(journal, &entry->record);
        return;
    }
    unlink_entry(entry);
    if (entry->previous != &journal->queue) {
        wait_before(journal, entry->next, &entry->record);
        return;
    }
    journal->sink(journal->context, &entry->record);
    release_waiting(journal);
}

void journal_withdraw(struct journal *journal, struct journal_entry *entry)
{
    if (entry->record.kind == RECORD_CALL_END) {
        entry->record.call.flags |= CALL_WITHDRAWN;
        journal_close(journal, entry);
        return;
    }
    unlink_entry(entry);
    release_waiting(journal);
}

void journal_begin_calls_before(struct journal *journal, int64_t time)
{
    while (journal->queue.next != &journal->queue && journal->queue.next->record.time < time)
        begin_first_call(journal);
}
