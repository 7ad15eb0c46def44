/* What travels from `lanltrace` to the tracers and to readers: options, ranks and job.json. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/format/job.h"
#include "common/format/run_directory.h"
#include "common/launch/placement.h"
#include "common/launch/trace_options.h"

#define LIST(...) ((char *[]){__VA_ARGS__, NULL})

static const char *every_byte(void)
{
    static char bytes[272] = "%41//a%";
    for (int byte = 1; byte < 256; byte++)
        bytes[6 + byte] = (char)byte;
    return bytes;
}

static void escaped_value_arrives_whole(void **state)
{
    (void)state;
    char *word = word_escape(every_byte());
    assert_null(strpbrk(word, " \t\r\n#'\"\\"));
    assert_null(strstr(word, "//"));

    struct trace_options options;
    struct error error;
    char **argv = LIST("t", "--path=%41", "--escaped", (char[]){"-o"}, word, (char[]){"--"}, "-x");
    assert_int_equal(trace_options_parse(&options, argv, &error), 0);
    assert_string_equal(options.capture.path_filter, "%41");
    assert_string_equal(options.run.directory, every_byte());
    assert_true(options.after_dashes);
    assert_string_equal(options.command[0], "-x");
    trace_options_release(&options);
    free(word);
}

static void assert_rank(char *const *environment, uint32_t number, uint32_t count)
{
    struct rank rank = placement_find(environment, 0).rank;
    assert_int_equal(rank.number, number);
    assert_int_equal(rank.count, count);
}

static void innermost_launcher_gives_the_rank(void **state)
{
    (void)state;
    assert_rank(LIST("PMI_RANKS=3"), 0, 1);
    assert_rank(LIST("OMPI_COMM_WORLD_RANK=3", "OMPI_COMM_WORLD_SIZE=4"), 3, 4);
    assert_rank(LIST("SLURM_PROCID=0", "SLURM_NTASKS=2", "PMI_RANK=5", "PMI_SIZE=8"), 5, 8);
    assert_rank(LIST("SLURM_NTASKS=9", "PMI_ID=2"), 2, 0);
    assert_rank(LIST("PMI_RANK=-1", "SLURM_PROCID=1", "SLURM_NTASKS=2"), 1, 2);
    assert_rank(LIST("ALPS_APP_PE=7"), 7, 0);
    assert_rank(LIST("SLURM_PROCID=1", "SLURM_NTASKS=64", "SLURM_STEP_NUM_TASKS=2"), 1, 2);
    assert_rank(LIST("FLUX_TASK_RANK=2", "FLUX_JOB_SIZE=3"), 2, 3);
    assert_rank(LIST("RANK=2", "WORLD_SIZE=3"), 0, 1);
    assert_rank(LIST("RANK=2", "WORLD_SIZE=3", "TORCHELASTIC_RUN_ID=none"), 2, 3);
    assert_rank(LIST("PMI_ID=1", "MV2_COMM_WORLD_RANK=1", "MV2_COMM_WORLD_SIZE=6"), 1, 6);
}

static int enter_new_run(void **state)
{
    char *run = format_string("%s/job-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    struct error error;
    *state = run;
    return mkdtemp(run) && chdir(run) == 0 ? run_directory_create(".", &error) : -1;
}

static int remove_run(void **state)
{
    int result = unlink(RUN_JOB_FILE) | rmdir(RUN_RECORDS) | chdir("/") | rmdir(*state);
    free(*state);
    return result;
}

static void job_keeps_any_bytes(void **state)
{
    (void)state;
    char **command = LIST("app", "", (char *)every_byte());
    struct error error;
    struct job *job =
        job_create(command, &(struct capture_settings){.filter = "read|write", .sockets = true});
    job->ended_wall_ns = INT64_MAX;
    job->wait_status = 139;
    assert_int_equal(job_save(job, ".", &error), 0);

    struct job *loaded = job_load(".", &error);
    assert_non_null(loaded);
    for (int i = 0; i < 3; i++)
        assert_string_equal(loaded->command[i], command[i]);
    assert_null(loaded->command[3]);
    assert_string_equal(loaded->id, job->id);
    assert_string_equal(loaded->filter, "read|write");
    struct utsname system;
    uname(&system);
    assert_string_equal(loaded->machine, system.machine);
    assert_null(loaded->path_filter);
    assert_true(loaded->sockets && !loaded->fast_path);
    assert_int_equal(loaded->started_wall_ns, job->started_wall_ns);
    assert_int_equal(loaded->ended_wall_ns, INT64_MAX);
    assert_int_equal(loaded->wait_status, 139);
    job_destroy(loaded);
    job_destroy(job);
}

static void assert_refused(const char *text, const char *message)
{
    FILE *file = text ? fopen(RUN_JOB_FILE, "w") : NULL;
    if (file) {
        fputs(text, file);
        fclose(file);
    }
    struct error error;
    assert_null(job_load(".", &error));
    if (!strstr(error.text, message))
        fail_msg("%s", error.text);
}

static void unreadable_job_is_explained(void **state)
{
    (void)state;
    assert_refused(NULL, ". is not a run directory");
    assert_refused("{\"format\": 1,\n\"comm", "job.json is damaged at line 2");
    assert_refused("{\"format\": 1}", "a field is missing");
    assert_refused("{\"format\": 3}", "has format 3, but this lanltrace reads 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escaped_value_arrives_whole),
        cmocka_unit_test(innermost_launcher_gives_the_rank),
        cmocka_unit_test_setup_teardown(job_keeps_any_bytes, enter_new_run, remove_run),
        cmocka_unit_test_setup_teardown(unreadable_job_is_explained, enter_new_run, remove_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
