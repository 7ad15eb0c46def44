/* Puts a rank's records in order of their start and hands them on. A call holds back later
 * records until it ends; if that takes long or too many wait, a begin record stands in for it. */
#pragma once

#include "common/format/record.h"

struct journal;

typedef void record_sink(void *context, const struct record *record);
typedef void repeats_sink(void *context, const struct repeats *repeats);

/* Owned by whoever opened it. Its record and texts must last until it is closed or withdrawn. */
struct journal_entry {
    struct record record;
    struct journal_entry *previous, *next;
    size_t copied_size; /* not 0 only in the journal's own copies */
};

struct journal *journal_create(record_sink *sink, repeats_sink *repeat, void *context);
/* No entry may be open. Accepts NULL. */
void journal_destroy(struct journal *journal);

/* Takes a place for a call that starts now. The record says what is known so far. */
void journal_open(struct journal *journal, struct journal_entry *entry);
/* The record is complete. */
void journal_close(struct journal *journal, struct journal_entry *entry);
/* The call never ran. */
void journal_withdraw(struct journal *journal, struct journal_entry *entry);

/* Adds a whole record, copying it if need be. */
void journal_add(struct journal *journal, const struct record *record);
/* Returns false, and adds none, while a call is open. */
bool journal_add_repeats(struct journal *journal, const struct repeats *repeats);
/* Writes begin records for the open calls that started before `time`. */
void journal_begin_calls_before(struct journal *journal, int64_t time);
