/* The findings that depend on time, on runs whose times are made up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "common/base/memory.h"
#include "reports/analysis/findings.h"
#include "test/support/synthetic_run.h"

enum {
    RANKS = 6,
    RANKS_PER_HOST = 2,
    WRITES = 10,
    MIB = 1 << 20,
};

/* Each rank writes 10 MiB of its own, and each write of rank R takes milliseconds[R]. */
static struct synthetic_run *make_run(const int milliseconds[RANKS])
{
    struct synthetic_run *run = synthetic_run_create(NULL);
    for (int rank = 0; rank < RANKS; rank++) {
        char host[16], path[32];
        snprintf(host, sizeof host, "n%d", rank / RANKS_PER_HOST);
        snprintf(path, sizeof path, "/scratch/part.%d", rank);
        struct synthetic_stream stream = synthetic_stream_start(run, rank, RANKS, host, 0);
        for (int64_t i = 0; i < WRITES; i++) {
            struct record write = synthetic_transfer("write", path, i * MIB, MIB);
            write.call.duration = milliseconds[rank] * MILLISECOND_NS;
            synthetic_add(&stream, write);
            stream.time += write.call.duration;
        }
        synthetic_stream_end(&stream);
    }
    synthetic_run_save(run);
    return run;
}

/* Removes the run. `expected` has a line "KIND: EVIDENCE" for each finding. */
static void check(struct synthetic_run *made, const char *expected)
{
    static const struct scope scope;
    struct run *run = run_open(made->directory, &(struct error){0});
    assert_non_null(run);
    struct analysis *analysis = analysis_create(run, &scope, &(struct progress_sink){0});
    struct findings findings = findings_make(analysis);
    char found[1024] = "";
    for (size_t i = 0; i < findings.count; i++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s: %s\n",
                 findings.items[i].kind, findings.items[i].evidence);
    findings_release(&findings);
    analysis_destroy(analysis);
    run_close(run);
    synthetic_run_remove(made);
    assert_string_equal(found, expected);
}

static void ordinary_differences_are_healthy(void **state)
{
    (void)state;
    check(make_run((int[]){100, 120, 90, 250, 100, 110}), "");
    check(make_run((int[]){1, 1, 1, 50, 1, 1}), "");
}

static void a_slow_rank_is_a_straggler(void **state)
{
    (void)state;
    check(make_run((int[]){100, 100, 100, 400, 100, 100}),
          "straggler: Rank 3, on n1, spends 4.00 s on 10.0 MiB. The median rank spends 1.00 s on "
          "10.0 MiB.\n");
}

static void a_slow_host_is_named(void **state)
{
    (void)state;
    check(make_run((int[]){100, 100, 100, 100, 500, 500}),
          "straggler: Rank 4, on n2, spends 5.00 s on 10.0 MiB. The median rank spends 1.00 s on "
          "10.0 MiB.\n"
          "slow-host: While it reads or writes, a rank on n2 moves 2.0 MiB/s; on the median host, "
          "10.0 MiB/s.\n");
}

static void threads_that_wait_together_cost_their_time_once(void **state)
{
    (void)state;
    static const struct scope scope;
    struct synthetic_run *made = synthetic_run_create(NULL);
    struct synthetic_stream stream = synthetic_stream_start(made, 0, 1, "n0", 0);
    for (int64_t i = 0; i < 2000; i++) {
        struct record write = synthetic_transfer("write", "/scratch/out", i * 4096, 4096);
        write.call.duration = 4 * MILLISECOND_NS;
        synthetic_add(&stream, write);
        stream.time += i % 4 == 3 ? 5 * MILLISECOND_NS : 0;
    }
    synthetic_stream_end(&stream);
    synthetic_run_save(made);
    struct run *run = run_open(made->directory, &(struct error){0});
    struct analysis *analysis = analysis_create(run, &scope, &(struct progress_sink){0});
    struct findings findings = findings_make(analysis);
    assert_string_equal(findings.items[0].kind, "small-requests");
    assert_int_equal((findings.items[0].cost_ns + 5 * MILLISECOND_NS) / (10 * MILLISECOND_NS), 200);
    findings_release(&findings);
    analysis_destroy(analysis);
    run_close(run);
    synthetic_run_remove(made);
}

static void a_skewed_wall_clock_is_named(void **state)
{
    (void)state;
    struct synthetic_run *run = make_run((int[]){1, 1, 1, 1, 1, 1});
    struct clock_sample sample = {.host = "n1",
                                  .reference_host = "n0",
                                  .sent = SYNTHETIC_START,
                                  .remote = SYNTHETIC_START + 10 + 3 * SECOND_NS,
                                  .received = SYNTHETIC_START + 20,
                                  .wall_offset = SYNTHETIC_WALL_OFFSET,
                                  .reference_wall_offset = SYNTHETIC_WALL_OFFSET};
    assert_int_equal(clock_samples_append(run->directory, "probe", &sample, 1, &(struct error){0}),
                     0);
    check(run, "clock-skew: The wall clock of n1 is 3.00 s ahead of rank 0's. Hosts off by over "
               "100 ms: 1 of 3.\n");
}

/* Four ranks write three checkpoints, each twice as slow as the one before, after 10 s of work. */
static void phases_have_the_bandwidth_of_their_own_time(void **state)
{
    (void)state;
    static const struct scope scope;
    struct synthetic_run *made = synthetic_run_create(NULL);
    for (int rank = 0; rank < 4; rank++) {
        struct synthetic_stream stream = synthetic_stream_start(made, rank, 4, "n0", 0);
        for (int64_t step = 0; step < 3; step++) {
            struct record write =
                synthetic_transfer("pwrite64", "/scratch/all", (4 * step + rank) * MIB, MIB);
            write.call.duration = (rank == step ? 250 : 100) * MILLISECOND_NS << step;
            stream.time = SYNTHETIC_START + 10 * (step + 1) * SECOND_NS;
            synthetic_add(&stream, write);
        }
        stream.time = SYNTHETIC_START + 40 * SECOND_NS;
        synthetic_stream_end(&stream);
    }
    synthetic_run_save(made);
    struct run *run = run_open(made->directory, &(struct error){0});
    struct analysis *analysis = analysis_create(run, &scope, &(struct progress_sink){0});
    assert_int_equal(analysis->phases.count, 3);
    for (int step = 0; step < 3; step++) {
        const struct phase *phase = &analysis->phases.items[step];
        assert_int_equal(rate_of(phase_bytes(phase), phase->io_ns), 16 * MIB >> step);
        assert_int_equal(phase->slowest_rank, step);
    }
    assert_int_equal(analysis->classes[PATH_APP].flows[WRITING].busy_ns, 1750 * MILLISECOND_NS);
    assert_int_equal(1e5 * analysis_io_share(analysis), 2406); /* 3.85 s of 160 */
    assert_int_equal(histogram_percentile(&analysis->latencies.by_activity[WRITING], 50) / 10000000,
                     19);
    analysis_destroy(analysis);
    run_close(run);
    synthetic_run_remove(made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_differences_are_healthy),
        cmocka_unit_test(a_slow_rank_is_a_straggler),
        cmocka_unit_test(a_slow_host_is_named),
        cmocka_unit_test(phases_have_the_bandwidth_of_their_own_time),
        cmocka_unit_test(threads_that_wait_together_cost_their_time_once),
        cmocka_unit_test(a_skewed_wall_clock_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
