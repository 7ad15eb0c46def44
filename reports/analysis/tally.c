#include "reports/analysis/tally.h"

#include <stdlib.h>

#include "common/base/memory.h"

enum {
    VALUES_WATCHED = 16,
    VALUES_KEPT = 4,
};

static uint64_t most_possible(const struct tally_entry *entry)
{
    return entry->count + entry->missed;
}

void tally_add(struct tally *tally, int64_t value)
{
    size_t at = 0;
    while (at < tally->count && tally->entries[at].value != value)
        at++;
    if (at == VALUES_WATCHED) {
        at--;
        tally->most_dropped = most_possible(&tally->entries[at]);
        tally->entries[at] = (struct tally_entry){value, 0, tally->most_dropped};
    } else if (at == tally->count) {
        ARRAY_APPEND(tally->entries, tally->count, (struct tally_entry){.value = value});
    }
    /* Those that it overtakes were all level with it, so one exchange keeps the order. */
    struct tally_entry raised = tally->entries[at];
    raised.count++;
    size_t place = at;
    while (place && most_possible(&tally->entries[place - 1]) < most_possible(&raised))
        place--;
    tally->entries[at] = tally->entries[place];
    tally->entries[place] = raised;
}

static int by_most_possible(const void *left, const void *right)
{
    const struct tally_entry *a = left, *b = right;
    return most_possible(a) != most_possible(b) ? COMPARE(most_possible(b), most_possible(a))
                                                : COMPARE(b->value, a->value);
}

void tally_merge(struct tally *sum, const struct tally *more)
{
    size_t known = sum->count;
    for (size_t at = 0; at < known; at++)
        sum->entries[at].missed += more->most_dropped;
    for (size_t i = 0; i < more->count; i++) {
        struct tally_entry added = more->entries[i];
        size_t at = 0;
        while (at < known && sum->entries[at].value != added.value)
            at++;
        if (at < known) {
            sum->entries[at].count += added.count;
            sum->entries[at].missed += added.missed - more->most_dropped;
        } else {
            added.missed += sum->most_dropped;
            ARRAY_APPEND(sum->entries, sum->count, added);
        }
    }
    sum->most_dropped += more->most_dropped;
    if (sum->count <= VALUES_WATCHED)
        return;
    qsort(sum->entries, sum->count, sizeof *sum->entries, by_most_possible);
    sum->most_dropped = most_possible(&sum->entries[VALUES_WATCHED]);
    sum->count = VALUES_WATCHED;
}

static int by_count_then_value(const void *left, const void *right)
{
    const struct tally_entry *a = left, *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(b->value, a->value);
}

void tally_finish(struct tally *tally)
{
    if (tally->count)
        qsort(tally->entries, tally->count, sizeof *tally->entries, by_count_then_value);
    if (tally->count > VALUES_KEPT)
        tally->count = VALUES_KEPT;
}

void tally_release(struct tally *tally)
{
    free(tally->entries);
    *tally = (struct tally){0};
}
