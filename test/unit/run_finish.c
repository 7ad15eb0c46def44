/* The files that finishing a run writes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "filters/syscall.h"
#include "reports/finish/finish.h"
#include "test/support/synthetic_run.h"

#define INCOMPLETE "# lanltrace: this run is incomplete; SUMMARY says why\n"

static struct synthetic_run *run;
static struct run_totals totals;
static struct error error;

static int start_run(void **state)
{
    (void)state;
    run = synthetic_run_create(NULL);
    return 0;
}

static int remove_run(void **state)
{
    (void)state;
    run_totals_release(&totals);
    synthetic_run_remove(run);
    return 0;
}

static int try_finish(bool render_text)
{
    run_totals_release(&totals);
    return run_finish(run->directory, &(struct finish_settings){.render_text = render_text},
                      &totals, &error);
}

static void finish(bool render_text)
{
    synthetic_run_save(run);
    if (try_finish(render_text) < 0)
        fail_msg("%s", error.text);
}

static void assert_file(const char *name, const char *expected)
{
    char *text = synthetic_run_read(run, name);
    assert_non_null(text);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_file_has(const char *name, const char *part)
{
    char *text = synthetic_run_read(run, name);
    assert_non_null(text);
    if (!strstr(text, part))
        fail_msg("%s lacks \"%s\":\n%s", name, part, text);
    free(text);
}

static size_t count_files(const char *pattern)
{
    char *path = format_string("%s/%s", run->directory, pattern);
    glob_t found = {0};
    glob(path, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    free(path);
    return count;
}

static void add_output(struct synthetic_stream *stream, const char *text)
{
    synthetic_add(stream, (struct record){.kind = RECORD_OUTPUT, .output = {text_of(text)}});
}

static void add_note(struct synthetic_stream *stream, enum note_kind kind, const char *subject)
{
    synthetic_add(stream, (struct record){.kind = RECORD_NOTE, .note = {kind, text_of(subject)}});
}

static void add_small_rank(void)
{
    struct synthetic_stream stream = synthetic_stream_start(run, 0, 1, "n1", 0);
    int write = syscall_number("write"), sync = syscall_number("sync");
    const struct record records[] = {
        {.kind = RECORD_PROGRAM, .program = {.path = text_of("/bin/app")}},
        synthetic_transfer("write", "/scratch/f", 0, 10),
        synthetic_transfer("write", "/scratch/f", 10, 20),
        synthetic_call("sync", -EIO),
        {.kind = RECORD_OUTPUT, .output = {text_of("hello\n")}},
        {.kind = RECORD_TOTALS, .totals = {write, 2, 0, 4000, 0, 30, 0}},
        {.kind = RECORD_TOTALS, .totals = {sync, 1, 1, 2000, 0, 0, 0}},
        {.kind = RECORD_UNCAPTURED, .uncaptured = {syscall_number("brk"), 2}},
        {.kind = RECORD_UNCAPTURED, .uncaptured = {syscall_number("futex"), 3}},
        {.kind = RECORD_UNCAPTURED, .uncaptured = {syscall_number("futex"), 4}},
        {.kind = RECORD_ROUTES, .routes = {7, 5}},
    };
    for (size_t i = 0; i < COUNT_OF(records); i++)
        synthetic_add(&stream, records[i]);
    synthetic_stream_end(&stream);
}

static const char small_summary[] =
    "process:      100, rank 0, on n1\n"
    "program:      /bin/app\n"
    "end:          exited with 0\n"
    "\n"
    "CAPTURED CALLS\n"
    "call                         count   errors       seconds      bytes_read   bytes_written\n"
    "write                            2        0      0.000004               0              30\n"
    "sync                             1        1      0.000002               0               0\n"
    "total                            3        1      0.000006               0              30\n"
    "\n"
    "CPU time:     0.250000 s user, 0.050000 s system\n"
    "peak memory:  4096 KiB\n"
    "fast path:    7 calls\n"
    "ptrace stops: 5 calls\n"
    "\n"
    "UNCAPTURED CALLS\n"
    "futex                            7\n"
    "brk                              2\n";

static void writes_every_file_and_can_be_repeated(void **state)
{
    (void)state;
    add_small_rank();
    for (int round = 0; round < 2; round++) {
        finish(true);
        assert_file("SUMMARY", "command:       ./app 'a b'\n"
                               "directory:     /scratch\n"
                               "launched on:   login1\n"
                               "started:       2023-11-14T22:13:20.000000000Z\n"
                               "ended:         2023-11-14T22:13:22.000000000Z\n"
                               "elapsed:       2.000 s\n"
                               "exit status:   0\n"
                               "filter:        default\n"
                               "options:       --engine auto --uncaptured count\n"
                               "version:       0.1.0\n"
                               "ranks:         1\n"
                               "hosts:         1\n"
                               "host:          n1, rank 0\n"
                               "processes:     1\n"
                               "events:        3\n"
                               "bytes read:    0\n"
                               "bytes written: 30\n"
                               "trace:         complete\n");
        assert_file("n1.100.trace",
                    "100   1700000000.000003 write(3</scratch/f>, \"\"... /* at 0 */, 10) = 10 "
                    "<0.000002>\n"
                    "100   1700000000.000004 write(3</scratch/f>, \"\"... /* at 10 */, 20) = 20 "
                    "<0.000002>\n"
                    "100   1700000000.000005 sync()          = -1 EIO (Input/output error) "
                    "<0.000002>\n"
                    "100   1700000000.000013 +++ exited with 0 +++\n");
        assert_file("n1.100.out", "hello\n");
        assert_file("n1.100.summary", small_summary);
        assert_file_has("timing", "clock n1 ");
        assert_true(totals.complete);
        assert_int_equal(totals.remarks.count, 0);
    }
}

static void without_text_the_summary_is_the_same(void **state)
{
    (void)state;
    add_small_rank();
    finish(false);
    assert_int_equal(count_files("*.trace"), 0);
    assert_file("n1.100.summary", small_summary);
    assert_file("n1.100.out", "hello\n");
    assert_int_equal(totals.events, 3);
    assert_int_equal(totals.bytes_written, 30);
}

static void says_when_uncaptured_calls_were_not_counted(void **state)
{
    (void)state;
    run->job->count_uncaptured = false;
    run->job->wait_status = SIGTERM;
    add_small_rank();
    finish(false);
    assert_file_has("n1.100.summary", "\nUNCAPTURED CALLS were not counted (--uncaptured off)\n");
    assert_file_has("SUMMARY", "exit status:   143, killed by SIGTERM\n");
}

static void a_cut_stream_is_counted_from_its_calls_and_marks_every_file(void **state)
{
    (void)state;
    struct synthetic_stream cut = synthetic_stream_start(run, 0, 2, "n1", 0);
    struct record write = synthetic_transfer("write", "/f", 0, 10);
    synthetic_add(&cut, write);
    synthetic_add(&cut, (struct record){.kind = RECORD_TOTALS,
                                        .totals = {write.call.number, 1, 0, 2000, 0, 10, 0}});
    synthetic_add(&cut, write);
    synthetic_stream_cut(&cut);
    struct synthetic_stream whole = synthetic_stream_start(run, 1, 2, "n1", 0);
    synthetic_stream_end(&whole);

    finish(false);
    assert_false(totals.complete);
    assert_int_equal(totals.events, 2);
    assert_int_equal(totals.bytes_written, 20);
    assert_file_has("SUMMARY",
                    "trace:         incomplete\nmissing:       rank 0: the records stop");
    assert_file_has("n1.100.summary", "end:          not recorded\n");
    assert_file_has("n1.101.summary", INCOMPLETE);
    finish(true);
    assert_file("n1.101.trace", INCOMPLETE "101   1700000000.000002 +++ exited with 0 +++\n");
}

static void bad_records_under_a_right_checksum_mark_every_file(void **state)
{
    (void)state;
    struct synthetic_stream stream = synthetic_stream_start(run, 0, 1, "n1", 0);
    frame_encoder_flush(stream.encoder);
    synthetic_add(&stream, synthetic_call("sync", 0));
    frame_encoder_flush(stream.encoder);
    synthetic_stream_end(&stream);
    struct frame_header header;
    frame_check(run->frames[1].data, run->frames[1].size, &header);
    header.records_size++;
    frame_seal((char *)run->frames[1].data, &header);

    finish(true);
    assert_false(totals.complete);
    assert_int_equal(totals.remarks.count, 1);
    assert_file_has("n1.100.trace", INCOMPLETE);
}

static void a_reused_pid_overwrites_nothing(void **state)
{
    (void)state;
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct synthetic_stream stream = synthetic_stream_start(run, rank, 2, "n1", 0);
        for (int process = 2; process <= 3; process++) {
            struct synthetic_stream child = stream;
            synthetic_fork(&child, process, 7);
            add_output(&child, (char[]){(char)('a' + 2 * rank + process - 2), 0});
            synthetic_exit(&child, 0);
        }
        synthetic_stream_end(&stream);
    }
    finish(true);
    finish(true);
    assert_int_equal(count_files("*.trace"), 6);
    assert_file("n1.7.out", "a");
    assert_file("n1.7-2.out", "b");
    assert_file("n1.7-3.out", "c");
    assert_file("n1.7-4.out", "d");
}

static void a_host_name_cannot_leave_the_run(void **state)
{
    (void)state;
    const char *hosts[] = {"../../x", "/x", "..", "", "-a\n%", "n1.example.org"};
    const char *files[] = {"%2E.%2F..%2Fx.100.out", "%2Fx.101.out",       "%2E..102.out",
                           "unknown.103.out",       "%2Da%0A%25.104.out", "n1.example.org.105.out"};
    for (uint32_t rank = 0; rank < COUNT_OF(hosts); rank++) {
        struct synthetic_stream stream = synthetic_stream_start(run, rank, 0, hosts[rank], 0);
        synthetic_stream_end(&stream);
    }
    finish(true);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_file(files[i], "");
    assert_file_has("SUMMARY", "host:          \"-a\\n%\", rank 4\n");
}

static void a_symlink_in_the_run_is_not_followed(void **state)
{
    (void)state;
    add_small_rank();
    synthetic_run_save(run);
    char *link = format_string("%s/n1.100.out", run->directory);
    assert_int_equal(symlink("elsewhere", link), 0);
    assert_int_equal(try_finish(true), 0);
    assert_int_equal(readlink(link, (char[16]){0}, 16), -1);
    assert_int_equal(count_files("elsewhere"), 0);
    free(link);
}

static struct rlimit lower_limit(int resource, rlim_t limit)
{
    struct rlimit old;
    getrlimit(resource, &old);
    assert_int_equal(setrlimit(resource, &(struct rlimit){limit, old.rlim_max}), 0);
    return old;
}

static void thousands_of_live_processes_need_few_descriptors(void **state)
{
    (void)state;
    static char piece[3001];
    struct synthetic_stream stream = synthetic_stream_start(run, 0, 1, "n1", 0);
    for (int process = 2; process < 2002; process++)
        synthetic_fork(&stream, process, 1000 + process);
    for (int round = 0; round < 3; round++) {
        memset(piece, 'a' + round, sizeof piece - 1);
        for (stream.process = 2; stream.process < 2002; stream.process++)
            add_output(&stream, piece);
    }
    synthetic_stream_cut(&stream);
    struct rlimit old = lower_limit(RLIMIT_NOFILE, 32);
    finish(false);
    setrlimit(RLIMIT_NOFILE, &old);
    assert_int_equal(totals.processes, 2001);
    char expected[9001] = "";
    for (int i = 0; i < 9000; i++)
        expected[i] = (char)('a' + i / 3000);
    assert_file("n1.1002.out", expected);
    assert_file("n1.3001.out", expected);
}

static void a_file_that_cannot_grow_is_named(void **state)
{
    (void)state;
    add_small_rank();
    synthetic_run_save(run);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit old = lower_limit(RLIMIT_FSIZE, 100);
    int status = try_finish(true);
    setrlimit(RLIMIT_FSIZE, &old);
    assert_int_equal(status, -1);
    char *expected =
        format_string("cannot write %s/n1.100.summary: File too large", run->directory);
    assert_string_equal(error.text, expected);
    free(expected);
}

static void notes_are_folded_and_leave_the_run_complete(void **state)
{
    (void)state;
    for (uint32_t rank = 0; rank < 10; rank++) {
        struct synthetic_stream stream = synthetic_stream_start(run, rank, 10, "n1", 0);
        add_note(&stream, NOTE_MAPPED_FILE, "/dev/shm/vader_segment.n1.1000.1.0");
        add_note(&stream, NOTE_MAPPED_FILE, "/dev/shm/mine");
        add_note(&stream, NOTE_MAPPED_FILE, (char[]){'/', (char)('0' + rank), 0});
        if (rank % 4 < 2)
            add_note(&stream, NOTE_IO_URING, NULL);
        if (rank == 3)
            add_note(&stream, NOTE_SETUID, "/bin/\033su");
        add_note(&stream, NOTE_KINDS, "of a later version");
        synthetic_stream_end(&stream);
    }
    finish(false);
    assert_true(totals.complete);
    assert_int_equal(totals.remarks.count, 4);
    assert_file_has(
        "SUMMARY",
        "trace:         complete\n"
        "note:          ranks 0-1,4-5,8-9: io_uring was used, and its requests are not in the "
        "trace\n"
        "note:          ranks 0-9: stores to files mapped with mmap are not in the trace: "
        "/dev/shm/mine, /0, /1, /2, /3, /4, /5, /6 and others\n"
        "note:          rank 3: a setuid or setgid program ran without its privilege: "
        "\"/bin/\\33su\"\n"
        "note:          ranks 0-9: a note that this lanltrace does not know was skipped; a newer "
        "one reads it\n"
        "note:          ranks 0-9: MPI's traffic through shared memory is not in the trace\n");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_run, remove_run)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(writes_every_file_and_can_be_repeated),
        TEST(without_text_the_summary_is_the_same),
        TEST(says_when_uncaptured_calls_were_not_counted),
        TEST(a_cut_stream_is_counted_from_its_calls_and_marks_every_file),
        TEST(bad_records_under_a_right_checksum_mark_every_file),
        TEST(a_reused_pid_overwrites_nothing),
        TEST(a_host_name_cannot_leave_the_run),
        TEST(a_symlink_in_the_run_is_not_followed),
        TEST(thousands_of_live_processes_need_few_descriptors),
        TEST(a_file_that_cannot_grow_is_named),
        TEST(notes_are_folded_and_leave_the_run_complete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
