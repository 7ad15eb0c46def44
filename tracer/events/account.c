#include "tracer/events/account.h"

#include <errno.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "filters/uring_operation.h"

struct call_counts {
    int64_t uncaptured;
    int64_t logged, continuations, errors, time_ns;
    int64_t bytes[TRANSFER_WRITE + 1];
};

void account_release(struct account *account)
{
    for (int number = 0; number < SYSCALL_LIMIT; number++)
        free(account->counts[number]);
    free(account->program);
    mapping_list_release(&account->mappings);
}

struct record account_record(const struct account *account, enum record_kind kind, pid_t tid,
                             int64_t time)
{
    return (struct record){
        .kind = kind, .time = time, .process = account->number, .pid = account->pid, .tid = tid};
}

static struct call_counts *counts_of(struct account *account, int64_t number)
{
    if (!account->counts[number])
        account->counts[number] = allocate(sizeof(struct call_counts));
    return account->counts[number];
}

/* Wraps, because a ring that the app has overwritten can hold any values. */
static void add(int64_t *sum, int64_t amount)
{
    *sum = (int64_t)((uint64_t)*sum + (uint64_t)amount);
}

void account_add_uncaptured(struct account *account, int number, int64_t count)
{
    add(&counts_of(account, number)->uncaptured, count);
}

void account_add_logged(struct account *account, const struct call_record *call)
{
    struct call_counts *counts = counts_of(account, call_made(call));
    if (call->bytes != UNKNOWN)
        add(&counts->bytes[call->transfer], call->bytes);
    if (!call_stands_alone(call)) {
        counts->continuations++;
        return;
    }
    counts->logged++;
    account->has_progressed |= call->result != -EAGAIN && call->result != -EINTR;
    counts->errors += result_is_error(call->result);
    if (call->duration != UNKNOWN)
        add(&counts->time_ns, call->duration);
}

void account_add_repeats(struct account *account, const struct repeats *repeats)
{
    const struct call_record *call = &repeats->record->call;
    struct call_counts *counts = counts_of(account, call->number);
    int64_t time = 0;
    for (size_t i = 0; i < repeats->count; i++)
        add(&time, repeats->times[i].duration);
    add(&counts->time_ns, time);
    add(&counts->bytes[call->transfer], (int64_t)(call->bytes * repeats->count));
    counts->logged += (int64_t)repeats->count;
    account->has_progressed = true;
}

static void report_call(const struct account *account, struct journal *journal, int number,
                        int64_t now)
{
    const struct call_counts *counts = account->counts[number];
    if (counts->uncaptured) {
        struct record record = account_record(account, RECORD_UNCAPTURED, account->pid, now);
        record.uncaptured.number = number;
        record.uncaptured.count = counts->uncaptured;
        journal_add(journal, &record);
    }
    if (counts->logged || counts->continuations) {
        struct record record = account_record(account, RECORD_TOTALS, account->pid, now);
        record.totals.number = number;
        record.totals.count = counts->logged;
        record.totals.continuations = counts->continuations;
        record.totals.errors = counts->errors;
        record.totals.time_ns = counts->time_ns;
        record.totals.bytes_read = counts->bytes[TRANSFER_READ];
        record.totals.bytes_written = counts->bytes[TRANSFER_WRITE];
        journal_add(journal, &record);
    }
}

void account_report(struct account *account, struct journal *journal, int64_t now)
{
    for (int number = 0; number < SYSCALL_LIMIT; number++) {
        if (account->counts[number]) {
            report_call(account, journal, number, now);
            *account->counts[number] = (struct call_counts){0};
        }
    }
    if (account->fast_calls || account->stopped_calls) {
        struct record record = account_record(account, RECORD_ROUTES, account->pid, now);
        record.routes.fast = account->fast_calls;
        record.routes.stopped = account->stopped_calls;
        journal_add(journal, &record);
        account->fast_calls = account->stopped_calls = 0;
    }
}
