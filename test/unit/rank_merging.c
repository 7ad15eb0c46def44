/* Ranks that are counted apart and merged must give what counting them together gives. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdlib.h>

#include "reports/analysis/coverage.h"
#include "reports/analysis/tally.h"

enum {
    RANKS = 3,
    FILE_SIZE = 200000,
    VALUES = 40,
};

static void scattered_overlaps_are_exact(void **state)
{
    (void)state;
    static uint8_t last_rank[FILE_SIZE];
    unsigned seed = 1, large_ones = 0;
    uint64_t repeated = 0, shared = 0;
    struct coverage file = {0};
    for (int rank = 1; rank <= RANKS; rank++) {
        struct coverage own = {0};
        for (int i = 0; i < 5000; i++) {
            int64_t first = rand_r(&seed) % (FILE_SIZE - 8), last = first + 1 + rand_r(&seed) % 8;
            coverage_add(&own, (struct interval){first, last}, &large_ones);
            for (int64_t at = first; at < last; last_rank[at++] = rank) {
                repeated += last_rank[at] == rank;
                shared += last_rank[at] && last_rank[at] != rank;
            }
        }
        coverage_merge(&file, &own, &large_ones);
        coverage_release(&own);
    }
    assert_int_equal(file.level, 0);
    assert_int_equal(file.repeated, repeated);
    assert_int_equal(file.shared, shared);
    coverage_release(&file);
}

static void merged_tallies_bracket_the_true_counts(void **state)
{
    (void)state;
    unsigned seed = 2;
    for (int kinds = 1; kinds <= VALUES; kinds++) {
        uint64_t counts[VALUES] = {0};
        struct tally sum = {0};
        for (int rank = 0; rank < RANKS; rank++) {
            struct tally own = {0};
            for (int i = 0; i < 300; i++) {
                int value = rand_r(&seed) % (1 + rand_r(&seed) % kinds);
                counts[value]++;
                tally_add(&own, value);
            }
            tally_merge(&sum, &own);
            tally_release(&own);
        }
        for (const struct tally_entry *entry = sum.entries; entry < sum.entries + sum.count;
             entry++) {
            assert_in_range(counts[entry->value], entry->count, entry->count + entry->missed);
            assert_true(kinds > 16 || !entry->missed);
        }
        tally_release(&sum);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(scattered_overlaps_are_exact),
                                       cmocka_unit_test(merged_tallies_bracket_the_true_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
