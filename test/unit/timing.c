/* From stored samples to the text of `timing`. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"
#include "skew/probe_results.h"
#include "skew/timing.h"

#define SAMPLE_FILE RUN_RECORDS "/probe.clock"

static struct error error;
static char run[] = "/tmp/lanltrace-timing-XXXXXX";

static int enter_run(void **state)
{
    (void)state;
    return !mkdtemp(run) || run_directory_create(run, &error) || chdir(run);
}

static int remove_run(void **state)
{
    (void)state;
    return rmdir(RUN_RECORDS) || rmdir(run);
}

static void put(const char *path, const char *bytes, size_t size)
{
    assert_int_equal(replace_whole_file(path, bytes, size, 0600, &error), 0);
}

static struct {
    size_t places, offset, size;
} damage;

static void note_damage(void *context, const char *path, size_t offset, size_t size)
{
    (void)context;
    assert_string_equal(path, "./" SAMPLE_FILE);
    damage.places++;
    damage.offset = offset;
    damage.size = size;
}

static void assert_damage(size_t offset, size_t size)
{
    assert_int_equal(damage.places, size != 0);
    assert_int_equal(damage.offset, size ? offset : 0);
    assert_int_equal(damage.size, size);
}

/* Bit N is set if written[N] was loaded, unchanged. */
static unsigned loaded(const struct clock_sample *written)
{
    size_t count;
    unsigned found = 0;
    memset(&damage, 0, sizeof damage);
    struct clock_sample *samples = clock_samples_load(".", &count, note_damage, NULL);
    for (size_t i = 0; i < count; i++) {
        assert_in_range(samples[i].sent, 0, 2);
        const struct clock_sample *expected = &written[samples[i].sent];
        assert_string_equal(samples[i].host, expected->host);
        assert_string_equal(samples[i].reference_host, expected->reference_host);
        assert_memory_equal(&samples[i].sent, &expected->sent, 5 * sizeof(int64_t));
        found |= 1u << samples[i].sent;
    }
    free(samples);
    return found;
}

static void damage_costs_only_the_sample_that_it_hits(void **state)
{
    (void)state;
    const struct clock_sample written[] = {
        {"a", "zero", 0, 10, 20, -30, 40},
        {"b", "zero", 1, INT64_MAX, 21, 31, 41},
        {"c", "zero", 2, 12, 22, 32, INT64_MIN},
    };
    assert_int_equal(loaded(written), 0);
    assert_int_equal(clock_samples_append(".", "probe", written, 1, &error), 0);
    assert_int_equal(clock_samples_append(".", "probe", written + 1, 2, &error), 0);
    assert_int_equal(loaded(written), 7);
    assert_damage(0, 0);
    size_t size;
    char *bytes = read_whole_file(SAMPLE_FILE, &size);
    for (size_t at = 0; at < size; at++) {
        unsigned hit = 1u << (3 * at / size);
        size_t start = at - at % (size / 3);
        bytes[at] ^= 0x41;
        put(SAMPLE_FILE, bytes, size);
        assert_int_equal(loaded(written), 7 - hit);
        assert_damage(start, size / 3);
        bytes[at] ^= 0x41;
        put(SAMPLE_FILE, bytes, at);
        assert_int_equal(loaded(written), hit - 1);
        assert_damage(start, at - start);
    }
    free(bytes);
    unlink(SAMPLE_FILE);
}

static void timing_has_barriers_then_every_host(void **state)
{
    (void)state;
    const char results[] = "reference 5000000000000 n9\n"
                           "0: n9 (7) Entered barrier at 1.000001\n"
                           "0: n9 (7) Exited barrier at 1.000002\n"
                           "trip 3000000000000 1000000010000 3000000020000 6999750000000 n10\n"
                           "trip 3001000000000 1001000110000 3001000020000 6999750000000 n10\n"
                           "end\n";
    put("results", results, strlen(results) - 1);
    assert_false(probe_results_are_complete("results"));
    put("results", results, strlen(results));
    assert_true(probe_results_are_complete("results"));
    assert_int_equal(probe_results_store("results", ".", PROBE_BEFORE, "./app", &error), 0);

    size_t size;
    struct clock_sample *samples = clock_samples_load(".", &size, NULL, NULL);
    struct clock_model *model = clock_model_create("n9", 5000 * SECOND_NS, samples, size);
    clock_model_add_host(model, "n2 \nx", 4999500 * MILLISECOND_NS, 1, 2);
    assert_int_equal(timing_write(".", model, &error), 0);
    char *text = read_whole_file("timing", &size);
    assert_string_equal(text,
                        "# Barrier before ./app\n"
                        "0: n9 (7) Entered barrier at 1.000001\n"
                        "0: n9 (7) Exited barrier at 1.000002\n"
                        "clock n9 monotonic_offset_s=0.000000000 wall_offset_s=0.000000000"
                        " drift_ppm=0.000 error_s=0.000000000\n"
                        "clock n2__x monotonic_offset_s=0.500000000 wall_offset_s=0.000000000"
                        " drift_ppm=0.000 error_s=inf\n"
                        "clock n10 monotonic_offset_s=-2000.000000000"
                        " wall_offset_s=-0.250000000 drift_ppm=100.000 error_s=0.000115003\n");
    assert_int_equal(timing_write("absent", model, &error), -1);
    assert_string_equal(error.text, "cannot write absent/timing: No such file or directory");
    free(text);
    free(samples);
    clock_model_destroy(model);
    const char *const made[] = {"results", "timing", SAMPLE_FILE, RUN_RECORDS "/before.barrier"};
    for (size_t i = 0; i < COUNT_OF(made); i++)
        assert_int_equal(unlink(made[i]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damage_costs_only_the_sample_that_it_hits),
        cmocka_unit_test(timing_has_barriers_then_every_host),
    };
    return cmocka_run_group_tests(tests, enter_run, remove_run);
}
