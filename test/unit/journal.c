#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "tracer/events/journal.h"

enum {
    THREADS = 8,
    CALLS = 50000,
};

/* What a reader would make of the stream. A call's `offset` is its serial number. */
struct reading {
    int64_t last_time, last_serial;
    int begins;
    int64_t ids[CALLS];
    int8_t times_seen[CALLS];
};

static void read_record(void *context, const struct record *record)
{
    struct reading *reading = context;
    int64_t serial = record->call.offset;
    assert_true(record->time >= reading->last_time);
    reading->last_time = record->time;
    assert_int_equal(record->call.path.data[0], 'a' + serial % 26);
    if (record->kind == RECORD_CALL_END) {
        assert_int_equal(record->call.id, reading->ids[serial]);
        reading->times_seen[serial] -= record->call.flags & CALL_WITHDRAWN ? 1 : 0;
        return;
    }
    assert_true(serial > reading->last_serial);
    reading->last_serial = serial;
    reading->ids[serial] = record->call.id;
    reading->times_seen[serial]++;
    reading->begins += record->kind == RECORD_CALL_BEGIN;
}

static bool never_runs(int64_t serial)
{
    return serial % 7 == 0;
}

static void end_call(struct journal *journal, struct journal_entry *entry)
{
    if (never_runs(entry->record.call.offset))
        journal_withdraw(journal, entry);
    else
        journal_close(journal, entry);
}

/* Thread 0 stays in one call throughout, so that what waits behind it outgrows its limit. */
static void overlapping_calls_come_out_once_and_in_order(void **state)
{
    (void)state;
    static struct reading reading = {.last_serial = -1};
    struct journal *journal = journal_create(read_record, NULL, &reading);
    struct journal_entry entries[THREADS];
    char paths[THREADS];
    unsigned seed = 1;
    for (int64_t serial = 0; serial < CALLS; serial++) {
        int thread = serial < THREADS ? (int)serial : 1 + rand_r(&seed) % (THREADS - 1);
        if (serial >= THREADS)
            end_call(journal, &entries[thread]);
        paths[thread] = (char)('a' + serial % 26);
        entries[thread].record = (struct record){
            .time = serial, .call = {.offset = serial, .path = {&paths[thread], 1}}};
        journal_open(journal, &entries[thread]);
        if (serial == CALLS / 2)
            assert_int_equal(reading.begins, 1);
        if (serial > CALLS / 2 && serial % 100 == 0)
            journal_begin_calls_before(journal, serial - 3);
    }
    for (int thread = 0; thread < THREADS; thread++)
        end_call(journal, &entries[thread]);
    journal_destroy(journal);
    assert_true(reading.begins > 100);
    for (int64_t serial = 0; serial < CALLS; serial++)
        assert_int_equal(reading.times_seen[serial], !never_runs(serial));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_calls_come_out_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
