/* Feeds the model round trips to a simulated host, whose true clock is known at every moment. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "skew/clock_model.h"

#define US INT64_C(1000)
#define HOUR (3600 * SECOND_NS)
#define START (5000 * SECOND_NS) /* on the reference clock */
#define AHEAD (90 * 24 * HOUR)
#define SEEDS 20

struct world {
    double drift;
    struct {
        int64_t from, to; /* since START */
        double rate;
    } slew;
    unsigned short seed[3];
    struct clock_sample *samples;
    size_t count;
};

struct verdict {
    struct clock_estimate estimate;
    int64_t worst; /* true error */
};

static int64_t host_time(const struct world *world, int64_t since_start)
{
    double slewed = fmax(0, fmin(since_start, world->slew.to) - world->slew.from);
    return START + AHEAD + since_start +
           llround(world->drift * since_start + world->slew.rate * slewed);
}

static void add_trip(struct world *world, int64_t at, int64_t out, int64_t back)
{
    struct clock_sample sample = {
        .host = "far",
        .reference_host = "zero",
        .sent = START + at,
        .remote = host_time(world, at + out),
        .received = START + at + out + back,
    };
    ARRAY_APPEND(world->samples, world->count, sample);
}

/* Queueing, and now and then a stall of up to two seconds. */
static int64_t delay(struct world *world, int64_t least, int64_t mean_extra)
{
    int64_t stall = erand48(world->seed) < 0.05 ? 2 * SECOND_NS * erand48(world->seed) : 0;
    return least + llround(-mean_extra * log(1 - erand48(world->seed))) + stall;
}

static void add_probe(struct world *world, int64_t at)
{
    for (int i = 0; i < 20; i++)
        add_trip(world, at + i * 100 * US, delay(world, 10 * US, 5 * US),
                 delay(world, 10 * US, 5 * US));
}

/* Lopsided: the way back is several times slower. */
static void add_pings(struct world *world, int64_t from, int64_t to, int64_t period)
{
    for (int64_t at = from; at <= to; at += period)
        add_trip(world, at, delay(world, 15 * US, 20 * US), delay(world, 60 * US, 400 * US));
}

/* Asserts the model's promises for a job traced from 0 to `length`, and frees the samples. */
static struct verdict judge(struct world *world, int64_t length)
{
    struct clock_model *model = clock_model_create("zero", 0, world->samples, world->count);
    const struct host_clock *clock =
        clock_model_add_host(model, "far", 0, host_time(world, 0), host_time(world, length));
    assert_true(host_clock_is_measured(clock));
    struct verdict verdict = {.estimate = clock_model_estimate(model, 1)};
    int64_t previous = 0;
    for (int64_t at = 0; at <= length; at += length / 20000) {
        int64_t corrected = host_clock_correct(clock, host_time(world, at));
        assert_true(corrected >= previous);
        previous = corrected;
        verdict.worst = fmax(verdict.worst, llabs(corrected - (START + at)));
    }
    assert_true(isfinite(verdict.estimate.error));
    assert_in_range(verdict.worst, 0, verdict.estimate.error);
    assert_in_range(llabs(verdict.estimate.monotonic_offset - AHEAD), 0, verdict.estimate.error);
    clock_model_destroy(model);
    free(world->samples);
    return verdict;
}

static void drift_of_100_ppm_over_an_hour(void **state)
{
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        struct world world = {.drift = seed % 2 ? 100e-6 : -100e-6, .seed = {0, 0, seed}};
        add_probe(&world, -SECOND_NS);
        add_probe(&world, HOUR + SECOND_NS);
        add_pings(&world, 0, HOUR, SECOND_NS);
        struct verdict verdict = judge(&world, HOUR);
        assert_true(fabs(verdict.estimate.drift - world.drift) < 0.005e-6);
        assert_in_range(verdict.worst, 0, 10 * US);
        assert_in_range(verdict.estimate.error, 0, 2000 * US);
    }
}

static void samples_from_the_run_serve_alone(void **state)
{
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        struct world world = {.drift = 100e-6, .seed = {0, 0, seed}};
        add_pings(&world, SECOND_NS / 2, HOUR - SECOND_NS, SECOND_NS);
        struct verdict verdict = judge(&world, HOUR);
        assert_true(fabs(verdict.estimate.drift - world.drift) < 0.02e-6);
        assert_in_range(verdict.worst, 0, 60 * US);
    }
}

static void two_probes_give_the_drift(void **state)
{
    (void)state;
    struct world world = {.drift = 100e-6};
    add_probe(&world, -SECOND_NS);
    add_probe(&world, HOUR + SECOND_NS);
    struct verdict verdict = judge(&world, HOUR);
    assert_true(fabs(verdict.estimate.drift - world.drift) < 0.005e-6);
    assert_in_range(verdict.worst, 0, 10 * US);
}

static void a_slower_second_probe_still_closes_the_interval(void **state)
{
    (void)state;
    struct world world = {0};
    add_trip(&world, -SECOND_NS, 5 * US, 5 * US);
    add_trip(&world, 3 * SECOND_NS, 40 * US, 40 * US);
    assert_in_range(judge(&world, 2 * SECOND_NS).estimate.error, 60 * US, 61 * US);
}

static void one_probe_invents_no_drift_and_allows_for_any(void **state)
{
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        struct world world = {.drift = 100e-6, .seed = {0, 0, seed}};
        add_probe(&world, -3 * SECOND_NS);
        judge(&world, HOUR);
    }
    struct world world = {.drift = 100e-6};
    add_trip(&world, 0, 10 * US, 10 * US);
    assert_true(judge(&world, HOUR).estimate.drift == 0);
}

/* No number of round trips can tell a slow way back from an offset. */
static void the_bound_covers_a_path_that_is_always_lopsided(void **state)
{
    (void)state;
    struct world world = {.drift = 100e-6};
    for (int64_t at = -SECOND_NS; at <= HOUR; at += SECOND_NS)
        add_trip(&world, at, 0, 10000 * US);
    struct verdict verdict = judge(&world, HOUR);
    assert_in_range(verdict.worst, 4990 * US, 5010 * US);
    assert_in_range(verdict.estimate.error, 5000 * US, 5110 * US);
}

static void a_change_of_rate_is_followed(void **state)
{
    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        struct world world = {100e-6, {HOUR / 3, HOUR / 2, -500e-6}, .seed = {0, 0, seed}};
        add_pings(&world, 0, HOUR, SECOND_NS);
        /* The best straight line is 100 ms out. */
        struct verdict verdict = judge(&world, HOUR);
        assert_in_range(verdict.worst, 0, 1500 * US);
        assert_in_range(verdict.estimate.error, 0, 5000 * US);
    }
}

/* But for a slew that undoes the drift before any sample can show either. */
static void the_bound_holds_for_any_one_slew(void **state)
{
    (void)state;
    for (int seed = 0; seed < 50 * SEEDS; seed++) {
        struct world world = {.seed = {1, 2, seed}};
        int64_t length = SECOND_NS * pow(600, erand48(world.seed));
        int64_t period = SECOND_NS * (1 + seed % 7);
        world.drift = 200e-6 * erand48(world.seed) - 100e-6;
        world.slew.rate = (seed % 2 ? 500e-6 : -500e-6) / pow(10, seed % 3);
        world.slew.from = length * erand48(world.seed);
        world.slew.to = world.slew.from + length / pow(1000, erand48(world.seed));
        if (world.drift * world.slew.rate < 0 &&
            (fabs(world.slew.rate) < 500e-6 ||
             fmin(length, world.slew.to) - world.slew.from < 10 * period))
            world.drift = seed % 4 < 2 ? 0 : -world.drift;
        add_pings(&world, SECOND_NS / 10, length, period);
        if (seed % 5 > 0)
            add_probe(&world, -SECOND_NS);
        if (seed % 5 > 2)
            add_probe(&world, length + SECOND_NS);
        judge(&world, length);
    }
}

static void contradictory_samples_keep_time_moving_forward(void **state)
{
    (void)state;
    struct world world = {0};
    for (int i = 0; i < 500; i++) {
        add_trip(&world, HOUR * erand48(world.seed), US, US);
        world.samples[i].remote = START + AHEAD + (int64_t)(50 * erand48(world.seed)) * SECOND_NS;
    }
    struct clock_model *model = clock_model_create("zero", 0, world.samples, world.count);
    const struct host_clock *clock =
        clock_model_add_host(model, "far", 0, START + AHEAD, START + AHEAD + HOUR);
    for (int64_t at = START + AHEAD - SECOND_NS; at < START + AHEAD + 60 * SECOND_NS;
         at += 1000 * US)
        assert_true(host_clock_correct(clock, at) <= host_clock_correct(clock, at + 1000 * US));
    assert_true(clock_model_estimate(model, 1).error > HOUR / 2.0);
    clock_model_destroy(model);
    free(world.samples);
}

static void the_reference_is_exact_and_an_unsampled_host_has_no_bound(void **state)
{
    (void)state;
    const struct clock_sample useless[] = {
        {"far", "another zero", .sent = 1, .remote = 2, .received = 3},
        {"far", "zero", .sent = 3, .remote = 2, .received = 1},
        {"zero", "zero", .sent = 1, .remote = 50, .received = 100},
    };
    struct clock_model *model = clock_model_create("zero", 7000, useless, COUNT_OF(useless));
    const struct host_clock *far = clock_model_add_host(model, "far", 5000, 10000, 20000);
    const struct host_clock *zero = clock_model_add_host(model, "zero", 7001, AHEAD, AHEAD + HOUR);
    assert_ptr_equal(clock_model_add_host(model, "far", 5001, 9000, 11000), far);
    assert_int_equal(host_clock_correct(zero, AHEAD + HOUR - 1), AHEAD + HOUR - 1);
    assert_int_equal(host_clock_correct(far, 15000), 13000);
    assert_true(host_clock_is_measured(zero));
    assert_false(host_clock_is_measured(far));
    assert_int_equal(clock_model_host_count(model), 2);
    assert_true(isinf(clock_model_estimate(model, 1).error));
    clock_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_of_100_ppm_over_an_hour),
        cmocka_unit_test(samples_from_the_run_serve_alone),
        cmocka_unit_test(two_probes_give_the_drift),
        cmocka_unit_test(a_slower_second_probe_still_closes_the_interval),
        cmocka_unit_test(one_probe_invents_no_drift_and_allows_for_any),
        cmocka_unit_test(the_bound_covers_a_path_that_is_always_lopsided),
        cmocka_unit_test(a_change_of_rate_is_followed),
        cmocka_unit_test(the_bound_holds_for_any_one_slew),
        cmocka_unit_test(contradictory_samples_keep_time_moving_forward),
        cmocka_unit_test(the_reference_is_exact_and_an_unsampled_host_has_no_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
