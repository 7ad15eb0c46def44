/* Single records as trace lines and as JSON. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "filters/syscall.h"
#include "reports/export/exporter.h"
#include "reports/export/name_cache.h"
#include "reports/text/amounts.h"
#include "reports/text/json.h"
#include "reports/text/trace_line.h"
#include "test/support/synthetic_run.h"

#define PREFIX "1234567 1700000000.000001 "
#define RECORDS(...)                                                                               \
    (struct record[]){__VA_ARGS__}, sizeof((struct record[]){__VA_ARGS__}) / sizeof(struct record)
#define VALUES(...) ((const int64_t[CALL_ARGUMENTS]){__VA_ARGS__})
#define BYTES_OF(value) ((struct text){(const char *)&(value), sizeof(value)})

static void assert_line(const struct record *records, size_t count, const char *expected)
{
    struct buffer buffer = {0};
    struct open_line line = {0};
    for (size_t i = 0; i < count; i++) {
        struct record record = records[i];
        record.pid = record.tid = 1234567;
        record.time = 1999;
        put_trace_line(&buffer, &line, &record, SYNTHETIC_DATE, NULL);
    }
    char *text = buffer_take_string(&buffer), *whole = format_string(PREFIX "%s\n", expected);
    assert_string_equal(text, whole);
    free(text);
    free(whole);
}

static struct record call(const char *name, int64_t result, int fd, const char *path,
                          const int64_t *arguments)
{
    struct record record = synthetic_call(name, result);
    record.call.fd = fd;
    record.call.path = text_of(path);
    memcpy(record.call.arguments, arguments, sizeof record.call.arguments);
    return record;
}

static struct record with_text(struct record record, int index, struct text text)
{
    record.call.texts[index] = text;
    return record;
}

static struct record moving(struct record record, enum transfer transfer, int64_t offset,
                            int64_t bytes, int64_t flags)
{
    record.call.transfer = transfer;
    record.call.offset = offset;
    record.call.bytes = bytes;
    record.call.flags = flags;
    return record;
}

static struct record unfinished(struct record record)
{
    record.call.result = record.call.duration = record.call.bytes = UNKNOWN;
    return record;
}

static struct record open_of(const char *name, int64_t flags, int64_t result, const char *path)
{
    struct record record = call("openat", result, result < 0 ? -1 : (int)result, path,
                                VALUES(AT_FDCWD, 1, flags, 0644));
    return with_text(with_text(record, 0, text_of("/w")), 1, text_of(name));
}

static void opens_show_flags_names_and_errors(void **state)
{
    (void)state;
    assert_line(RECORDS(open_of("f", O_WRONLY | O_CREAT | O_SYNC | 1 << 30, 3, "/w/f")),
                "openat(AT_FDCWD</w>, \"f\", O_WRONLY|O_CREAT|O_SYNC|0x40000000, 0644) = 3</w/f> "
                "<0.000002>");
    assert_line(RECORDS(open_of("f", O_RDONLY, -ENOENT, "/w/f")),
                "openat(AT_FDCWD</w>, \"f\", O_RDONLY) = -1 ENOENT (No such file or directory) "
                "<0.000002>");
    assert_line(RECORDS(open_of("\"\n\0011<\xff\\", O_RDONLY, 3, "/<a>\0338")),
                "openat(AT_FDCWD</w>, \"\\\"\\n\\0011<\\377\\\\\", O_RDONLY) = 3</\\74a\\76\\338> "
                "<0.000002>");
}

static void transfers_show_their_offset_once(void **state)
{
    (void)state;
    assert_line(RECORDS(synthetic_transfer("pwrite64", "/f", INT64_C(5) << 30, 7)),
                "pwrite64(3</f>, \"\"..., 7, 5368709120) = 7 <0.000002>");
    assert_line(RECORDS(synthetic_transfer("read", "pipe:[9]", UNKNOWN, 7)),
                "read(3<pipe:[9]>, \"\"..., 7) = 7 <0.000002>");
    struct record vectored = call("pwritev2", 30, 3, "/f", VALUES(3, 30, 2, -101, 0));
    assert_line(RECORDS(moving(vectored, TRANSFER_WRITE, 100, 30, 0)),
                "pwritev2(3</f>, [...] /* 30 bytes */ /* at 100 */, 2, -1, 0, 0) = 30 <0.000002>");
}

static void a_copy_is_one_line(void **state)
{
    (void)state;
    struct record from = with_text(call("sendfile", 9, 3, "/in", VALUES(4, 3, 0, 9)), 0,
                                   text_of("/out")),
                  to = call("sendfile", 9, 4, "/out", VALUES(4, 3, 0, 9));
    assert_line(RECORDS(moving(from, TRANSFER_READ, 5, 9, 0),
                        moving(to, TRANSFER_WRITE, 70, 9, CALL_CONTINUES)),
                "sendfile(4</out> /* at 70 */, 3</in> /* at 5 */, NULL, 9) = 9 <0.000002>");
}

static void a_submission_lists_its_requests(void **state)
{
    (void)state;
    struct record write = call("io_submit", 3, 3, "/f", VALUES(16, 3, 0, IOCB_CMD_PWRITE, 8, 8));
    struct record read = call("io_submit", 3, 3, "/f", VALUES(16, 3, 0, IOCB_CMD_PREAD, 8, -EIO));
    struct record sync =
        call("io_submit", 3, 3, "/f", VALUES(16, 3, 0, IOCB_CMD_FSYNC, 0, UNKNOWN));
    assert_line(RECORDS(moving(write, TRANSFER_WRITE, 0, 8, CALL_REQUEST),
                        moving(read, TRANSFER_READ, 8, 0, CALL_REQUEST | CALL_CONTINUES),
                        moving(sync, TRANSFER_NONE, UNKNOWN, 0, CALL_REQUEST | CALL_CONTINUES)),
                "io_submit(0x10, 3, [{aio_lio_opcode=IOCB_CMD_PWRITE, aio_fildes=3</f>, "
                "aio_nbytes=8, aio_offset=0} /* = 8 */, {aio_lio_opcode=IOCB_CMD_PREAD, "
                "aio_fildes=3</f>, aio_nbytes=8, aio_offset=8} /* = EIO */, "
                "{aio_lio_opcode=IOCB_CMD_FSYNC, aio_fildes=3</f>} /* = ? */]) = 3 <0.000002>");
}

static void structures_and_results_are_decoded(void **state)
{
    (void)state;
    struct file_status status = {S_IFREG | 0644, 12};
    struct record fstat = call("fstat", 0, 3, "/f", VALUES(3, 1));
    assert_line(RECORDS(with_text(fstat, 1, BYTES_OF(status))),
                "fstat(3</f>, {st_mode=S_IFREG|0644, st_size=12, ...}) = 0 <0.000002>");
    assert_line(RECORDS(with_text(fstat, 1, text_of("short"))), "fstat(3</f>, ...) = 0 <0.000002>");
    struct flock lock = {.l_type = F_WRLCK, .l_start = 10, .l_len = 5};
    assert_line(
        RECORDS(with_text(call("fcntl", 0, 3, "/f", VALUES(3, F_SETLKW, 1)), 2, BYTES_OF(lock))),
        "fcntl(3</f>, F_SETLKW, {l_type=F_WRLCK, l_whence=SEEK_SET, l_start=10, l_len=5}) = 0 "
        "<0.000002>");
    assert_line(RECORDS(call("fcntl", 0x8002, 3, "/f", VALUES(3, F_GETFL))),
                "fcntl(3</f>, F_GETFL) = 0x8002 (flags O_RDWR|O_LARGEFILE) <0.000002>");
    assert_line(
        RECORDS(call("mmap", 0x7f00, 3, "/f", VALUES(0, 9, PROT_READ, MAP_SHARED, 3, 4096))),
        "mmap(NULL, 9, PROT_READ, MAP_SHARED, 3</f>, 0x1000) = 0x7f00 <0.000002>");
}

/* By number, since these are what runs store whatever the CPU. */
static void stored_values_and_newer_calls_have_their_names(void **state)
{
    (void)state;
    const struct {
        struct record record;
        const char *line;
    } cases[] = {
        {call("open", 3, -1, NULL, VALUES(0, 040000)), "open(NULL, O_RDONLY|O_DIRECT)"},
        {call("open", 3, -1, NULL, VALUES(0, 0700000)),
         "open(NULL, O_RDONLY|O_LARGEFILE|O_NOFOLLOW|O_DIRECTORY)"},
        {call("open", 3, -1, NULL, VALUES(0, 020200001, 0600)),
         "open(NULL, O_WRONLY|O_TMPFILE, 0600)"},
        {call("pwritev2", 0, -1, NULL, VALUES(3, 8, 1, 0, 0, 0xc0)),
         "pwritev2(3, [...] /* 8 bytes */, 1, 0, 0, RWF_ATOMIC|RWF_DONTCACHE)"},
        {call("fcntl", 0, -1, NULL, VALUES(3, 1036, 0x7000)), "fcntl(3, F_SET_RW_HINT, 0x7000)"},
        {call("unlinkat", 0, -1, NULL, VALUES(3, 0, 0x200)), "unlinkat(3, NULL, AT_REMOVEDIR)"},
        {call("faccessat2", 0, -1, NULL, VALUES(3, 0, 0, 0x300)),
         "faccessat2(3, NULL, F_OK, AT_EACCESS|AT_SYMLINK_NOFOLLOW)"},
        {call("name_to_handle_at", 0, -1, NULL, VALUES(3, 0, 1, 1, 0x1200)),
         "name_to_handle_at(3, NULL, ..., ..., AT_HANDLE_FID|AT_EMPTY_PATH)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer line = {0};
        put_trace_line(&line, &(struct open_line){0}, &cases[i].record, 0, NULL);
        char *text = buffer_take_string(&line);
        if (!strstr(text, cases[i].line))
            fail_msg("%s lacks %s", text, cases[i].line);
        free(text);
    }
    assert_string_equal(syscall_row(335)->name, "uretprobe");
    assert_string_equal(syscall_row(470)->name, "listns");
    assert_string_equal(syscall_row(471)->name, "rseq_slice_yield");
}

static void amounts_never_round_up_to_their_next_unit(void **state)
{
    (void)state;
    assert_string_equal(sized(1023).text, "1,023 bytes");
    assert_string_equal(sized(1048524).text, "1023.9 KiB");
    assert_string_equal(sized(1048525).text, "1.0 MiB");
    assert_string_equal(sized(1048575).text, "1.0 MiB");
    assert_string_equal(sized((UINT64_C(1) << 40) - 1).text, "1.0 TiB");
    assert_string_equal(lasting(999949).text, "999.9 us");
    assert_string_equal(lasting(999999).text, "1.0 ms");
    assert_string_equal(lasting(999999999).text, "1.00 s");
}

static void calls_that_do_not_return_signals_and_ends(void **state)
{
    (void)state;
    struct record read = synthetic_transfer("read", "pipe:[9]", UNKNOWN, 7);
    assert_line(RECORDS(unfinished(read)), "read(3<pipe:[9]>, \"\"..., 7 <unfinished ...>) = ?");
    read.call.result = -ERESTARTSYS;
    assert_line(RECORDS(read), "read(3<pipe:[9]>, \"\"..., 7) = ? ERESTARTSYS (To be restarted if "
                               "SA_RESTART is set) <0.000002>");
    assert_line(RECORDS(unfinished(call("exit", 0, -1, NULL, VALUES(3)))), "exit(3)       = ?");
    assert_line(RECORDS({.kind = RECORD_SIGNAL, .signal = {SIGCHLD, CLD_EXITED}}),
                "--- SIGCHLD {si_signo=SIGCHLD, si_code=CLD_EXITED} ---");
    assert_line(RECORDS({.kind = RECORD_SIGNAL, .signal = {35, SI_TKILL}}),
                "--- SIGRT_3 {si_signo=SIGRT_3, si_code=SI_TKILL} ---");
    assert_line(RECORDS({.kind = RECORD_PROCESS_END, .process_end = {.wait_status = 0x8b}}),
                "+++ killed by SIGSEGV (core dumped) +++");
}

static void numbers_read_as_printf_writes_them(void **state)
{
    (void)state;
    for (int bits = 0; bits <= 64; bits++) {
        uint64_t power = 1;
        for (int i = 0; i < bits % 20; i++)
            power *= 10;
        uint64_t ones = bits ? UINT64_MAX >> (64 - bits) : 0;
        const uint64_t values[] = {ones, ones + 1, power, power - 1};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            struct buffer buffer = {0};
            unsigned long long value = values[i];
            put_unsigned(&buffer, value);
            put_signed(&buffer, (int64_t)value);
            put_hex(&buffer, value);
            put_octal(&buffer, value);
            char *text = buffer_take_string(&buffer);
            char *expected = format_string("%llu%lld%#llx%#03llo", value, value, value, value);
            assert_string_equal(text, expected);
            free(text);
            free(expected);
        }
    }
}

static void the_cache_writes_each_name_as_its_format_would(void **state)
{
    (void)state;
    void (*const writers[])(struct buffer *, struct text) = {
        put_json_name, put_csv_name, put_quoted_if_needed, put_display_name};
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        struct name_cache cache = {writers[i], writers[i] == put_json_name, NULL};
        struct buffer cached = {0}, direct = {0};
        for (size_t size = 1; size <= 36; size += 5) {
            for (size_t change = 0; change < size * 256; change++) {
                char name[36];
                memset(name, 'a', sizeof name);
                name[change / 256] = (char)change;
                put_cached_name(&cached, &cache, (struct text){name, size});
                writers[i](&direct, (struct text){name, size});
            }
        }
        assert_int_equal(cached.size, direct.size);
        assert_memory_equal(cached.data, direct.data, direct.size);
        buffer_release(&cached);
        buffer_release(&direct);
        name_cache_release(&cache);
    }
}

static void names_stay_distinct_in_json(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/a\"\n\\\x01", "\"/a\\\"\\n\\\\\\u0001\""},
        {"/\u00e9\uFFFD", "\"/\u00e9\uFFFD\""},
        {"/\xff", "\"/\uFFFDxff\""},
        {"/\xfe", "\"/\uFFFDxfe\""},
        {"/\uFFFDxff", "\"/\uFFFDxef\uFFFDxbf\uFFFDxbdxff\""},
        {"/\xed\xa0\x80", "\"/\uFFFDxed\uFFFDxa0\uFFFDx80\""},
        {"", "\"\""},
        {NULL, "null"},
    };
    struct name_cache names = {.put = put_json_name};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct buffer buffer = {0};
        put_cached_name(&buffer, &names, text_of(cases[i % COUNT_OF(cases)][0]));
        char *json = buffer_take_string(&buffer);
        assert_string_equal(json, cases[i % COUNT_OF(cases)][1]);
        free(json);
    }
    name_cache_release(&names);
}

#define END ",\"program\":null}\n"
#define WHO "{\"rank\":0,\"host\":\"n1\",\"pid\":100,\"tid\":100,"

static void jsonl_leaves_out_what_does_not_apply_and_nulls_what_is_unknown(void **state)
{
    (void)state;
    struct synthetic_run *built = synthetic_run_create(NULL);
    struct synthetic_stream stream = synthetic_stream_start(built, 0, 1, "n1", 0);
    synthetic_add(&stream, synthetic_call("sync", 0));
    synthetic_add(&stream, open_of("f", O_RDONLY, -ENOENT, "/w/f"));
    synthetic_add(&stream, synthetic_call("unlink", -EFAULT));
    synthetic_add(&stream, synthetic_transfer("write", "/f", INT64_C(5) << 30, 7));
    synthetic_add(&stream, unfinished(synthetic_transfer("read", "pipe:[9]", UNKNOWN, 7)));
    synthetic_stream_end(&stream);
    synthetic_run_save(built);

    struct error error;
    struct run *run = run_open(built->directory, &error);
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    assert_int_equal(export_run(run, export_format_find("jsonl", &error), &(struct selection){0},
                                file, (struct progress_sink){0}),
                     5);
    fclose(file);
    assert_string_equal(
        text, WHO
        "\"call\":\"sync\",\"start_ns\":2000,\"duration_ns\":2000,\"ret\":0" END WHO
        "\"call\":\"openat\",\"start_ns\":3000,\"duration_ns\":2000,\"ret\":-1,"
        "\"errno\":\"ENOENT\",\"path\":\"/w/f\",\"file\":null,\"flags\":\"O_RDONLY\"" END WHO
        "\"call\":\"unlink\",\"start_ns\":4000,\"duration_ns\":2000,\"ret\":-1,"
        "\"errno\":\"EFAULT\",\"path\":null,\"file\":null" END WHO
        "\"call\":\"write\",\"start_ns\":5000,\"duration_ns\":2000,\"ret\":7,"
        "\"path\":\"/"
        "f\",\"file\":null,\"fd\":3,\"op\":\"write\",\"offset\":5368709120,\"bytes\":7,\"size\":"
        "7" END WHO "\"call\":\"read\",\"start_ns\":6000,\"duration_ns\":null,\"ret\":null,"
        "\"path\":\"pipe:[9]\",\"file\":null,\"fd\":3,\"op\":\"read\",\"offset\":null,"
        "\"bytes\":null,\"size\":7" END);
    free(text);
    run_close(run);
    synthetic_run_remove(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opens_show_flags_names_and_errors),
        cmocka_unit_test(transfers_show_their_offset_once),
        cmocka_unit_test(a_copy_is_one_line),
        cmocka_unit_test(a_submission_lists_its_requests),
        cmocka_unit_test(structures_and_results_are_decoded),
        cmocka_unit_test(stored_values_and_newer_calls_have_their_names),
        cmocka_unit_test(amounts_never_round_up_to_their_next_unit),
        cmocka_unit_test(calls_that_do_not_return_signals_and_ends),
        cmocka_unit_test(numbers_read_as_printf_writes_them),
        cmocka_unit_test(the_cache_writes_each_name_as_its_format_would),
        cmocka_unit_test(names_stay_distinct_in_json),
        cmocka_unit_test(jsonl_leaves_out_what_does_not_apply_and_nulls_what_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
