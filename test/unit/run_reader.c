/* Reading records/: order, repeats, begun calls, damage and completeness. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "reports/reader/completeness.h"
#include "reports/reader/events.h"
#include "reports/reader/rank_list.h"
#include "test/support/synthetic_run.h"

static struct synthetic_run *built;
static struct run *run;

static int begin_case(void **state)
{
    (void)state;
    built = synthetic_run_create(NULL);
    return 0;
}

static int end_case(void **state)
{
    (void)state;
    run_close(run);
    run = NULL;
    synthetic_run_remove(built);
    return 0;
}

static void open_run(void)
{
    struct error error;
    synthetic_run_save(built);
    run = run_open(built->directory, &error);
    if (!run)
        fail_msg("%s", error.text);
}

#define FOR_EACH_CALL(name) FOR_EACH_EVENT (name, run, KIND(RECORD_CALL), .order = IN_TIME_ORDER)

/* Each call as OFFSET@MICROSECONDS, with a '?' if it never returned. */
static void assert_calls(const char *expected)
{
    struct buffer seen = {0};
    FOR_EACH_CALL (event)
        put_format(&seen, "%s%d@%d%s", seen.size ? " " : "", (int)event->record->call.offset,
                   (int)(event->time / 1000), event->record->call.result == UNKNOWN ? "?" : "");
    char *text = buffer_take_string(&seen);
    assert_string_equal(text, expected);
    free(text);
}

static void note_progress(void *frames_done, uint64_t done, uint64_t total)
{
    assert_in_range(done, *(uint64_t *)frames_done + 1, total);
    *(uint64_t *)frames_done = done;
}

/* One line a remark, with the run's own directory left out. */
static void assert_remarks(const struct remarks *remarks, const char *expected)
{
    struct buffer seen = {0};
    size_t prefix = strlen(built->directory);
    for (size_t i = 0; i < remarks->count; i++) {
        const char *line = remarks->lines[i];
        put_format(&seen, "%s\n", line + (strncmp(line, built->directory, prefix) ? 0 : prefix));
    }
    char *text = buffer_take_string(&seen);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_assessment(const char *missing, const char *harmless)
{
    struct completeness completeness;
    completeness_assess(run, &completeness);
    assert_remarks(&completeness.missing, missing);
    assert_remarks(&completeness.harmless, harmless);
    completeness_release(&completeness);
}

static void add_call(struct synthetic_stream *stream, enum record_kind kind, int64_t id,
                     int64_t flags, int64_t offset)
{
    struct record record = synthetic_transfer("write", "/f", offset, 1);
    record.kind = kind;
    record.call.id = id;
    record.call.flags = flags;
    synthetic_add(stream, record);
}

/* One call in each frame, at offsets from 0, and a last frame that ends the stream. */
static void add_rank(uint32_t rank, uint32_t ranks, int calls)
{
    struct synthetic_stream stream = synthetic_stream_start(built, rank, ranks, "n1", 0);
    for (int i = 0; i < calls; i++) {
        add_call(&stream, RECORD_CALL, 0, 0, i);
        frame_encoder_flush(stream.encoder);
    }
    synthetic_stream_end(&stream);
}

static void begun_calls_come_whole_at_their_start(void **state)
{
    (void)state;
    struct synthetic_stream stream = synthetic_stream_start(built, 0, 1, "n1", 0);
    add_call(&stream, RECORD_CALL_BEGIN, 1, 0, -1);
    add_call(&stream, RECORD_CALL_BEGIN, 6, CALL_CONTINUES, -1);
    add_call(&stream, RECORD_CALL_BEGIN, 2, 0, 20);
    add_call(&stream, RECORD_CALL_BEGIN, 7, CALL_CONTINUES, 21);
    add_call(&stream, RECORD_CALL_BEGIN, 3, 0, -1);
    add_call(&stream, RECORD_CALL_BEGIN, 4, 0, -1);
    add_call(&stream, RECORD_CALL, 0, 0, 50);
    add_call(&stream, RECORD_CALL_END, 4, 0, 40);
    frame_encoder_flush(stream.encoder);
    add_call(&stream, RECORD_CALL_END, 3, CALL_WITHDRAWN, -1);
    add_call(&stream, RECORD_CALL_END, 1, 0, 10);
    frame_encoder_flush(stream.encoder);
    add_call(&stream, RECORD_CALL_END, 6, CALL_CONTINUES, 11);
    add_call(&stream, RECORD_CALL_BEGIN, 5, 0, -1);
    add_call(&stream, RECORD_CALL_END, 5, 0, 60);
    synthetic_stream_end(&stream);
    open_run();
    assert_calls("10@2 11@2 20@3? 21@3? 40@5 50@6 60@10");
}

static void thousands_of_begun_calls_may_end_in_any_order(void **state)
{
    (void)state;
    enum {
        CALLS = 20000,
        STEP = 7 /* shares no factor with CALLS */
    };
    struct synthetic_stream stream = synthetic_stream_start(built, 0, 1, "n1", 0);
    for (int id = 1; id <= CALLS; id++)
        add_call(&stream, RECORD_CALL_BEGIN, id, 0, -1);
    for (int i = 0; i < CALLS; i++)
        add_call(&stream, RECORD_CALL_END, 1 + i * STEP % CALLS, 0, i * STEP % CALLS);
    synthetic_stream_end(&stream);
    open_run();
    int count = 0;
    FOR_EACH_CALL (event)
        assert_int_equal(event->record->call.offset, count++);
    assert_int_equal(count, CALLS);
}

static void hosts_with_far_apart_clocks_are_interleaved(void **state)
{
    (void)state;
    for (uint32_t rank = 0; rank < 3; rank++) {
        struct synthetic_stream stream = synthetic_stream_start(
            built, rank, 3, (char[]){(char)('a' + rank), 0}, (2 - rank) * 1000 * SECOND_NS);
        stream.time += rank * 1000;
        for (int turn = 0; turn < 2; turn++, stream.time += 2000)
            add_call(&stream, RECORD_CALL, 0, 0, 3 * turn + rank);
        synthetic_stream_end(&stream);
    }
    open_run();
    assert_calls("0@2 1@3 2@4 3@5 4@6 5@7");
}

static void a_launch_host_whose_clock_is_ahead_gives_no_negative_times(void **state)
{
    (void)state;
    built->job->started_wall_ns += 60 * SECOND_NS;
    add_rank(0, 1, 1);
    open_run();
    assert_calls("0@1");
    assert_int_equal(run_start_wall_ns(run), SYNTHETIC_DATE + 1000);
}

static void shuffle_frames(void)
{
    for (size_t i = built->frame_count - 1; i > 0; i--) {
        size_t other = random() % (i + 1);
        struct text frame = built->frames[i];
        built->frames[i] = built->frames[other];
        built->frames[other] = frame;
    }
}

/* Some calls are begun, and end after the next one. */
static void add_random_rank(uint32_t rank, uint32_t ranks, int calls)
{
    struct synthetic_stream stream = synthetic_stream_start(built, rank, ranks, "n1", 0);
    for (int i = 0, begun = 0; i < calls; i++) {
        stream.time += random() % 3 * 1000;
        bool begins = i && i + 1 < calls && random() % 8 == 0;
        add_call(&stream, begins ? RECORD_CALL_BEGIN : RECORD_CALL, begins ? i : 0, 0,
                 begins ? -1 : i);
        if (random() % 10 == 0)
            frame_encoder_flush(stream.encoder);
        if (begun)
            add_call(&stream, RECORD_CALL_END, begun, 0, begun);
        begun = begins ? i : 0;
    }
    synthetic_stream_end(&stream);
}

static void any_order_and_repeats_of_frames_give_each_call_once_in_order(void **state)
{
    enum {
        RANKS = 40,
        CALLS = 100
    };
    for (unsigned seed = 1; seed <= 5; seed++) {
        srandom(seed);
        for (uint32_t rank = 0; rank < RANKS; rank++)
            add_random_rank(rank, RANKS, CALLS);
        shuffle_frames();
        for (char name[] = "a"; *name <= 'z'; ++*name)
            synthetic_run_save_frames(built, name, random() % (built->frame_count - 30), 30);
        shuffle_frames();
        open_run();

        int64_t next_offset[RANKS] = {0}, previous_key = 0;
        uint64_t frames_done = 0;
        FOR_EACH_EVENT (event, run, KIND(RECORD_CALL), IN_TIME_ORDER,
                        .progress = {note_progress, &frames_done}) {
            assert_int_equal(event->record->call.offset, next_offset[event->stream->rank]++);
            int64_t key = event->time * RANKS + event->stream->rank;
            assert_true(key > previous_key);
            previous_key = key;
        }
        assert_int_equal(frames_done, built->frame_count);
        for (int rank = 0; rank < RANKS; rank++)
            assert_int_equal(next_offset[rank], CALLS);
        assert_assessment("", "");
        end_case(state);
        begin_case(state);
    }
}

static void damage_anywhere_costs_only_its_frame(void **state)
{
    for (unsigned seed = 1; seed <= 100; seed++) {
        srandom(seed);
        add_rank(0, 1, 4);
        size_t victim = random() % 4, offset = 0;
        for (size_t i = 0; i < victim; i++)
            offset += built->frames[i].size;
        struct text *frame = &built->frames[victim];
        if (seed % 2)
            ((char *)frame->data)[random() % frame->size] ^= (char)(1 << random() % 8);
        else
            frame->size = 1 + random() % (frame->size - 1);
        open_run();
        assert_calls(
            (const char *[]){"1@3 2@4 3@5", "0@2 2@4 3@5", "0@2 1@3 3@5", "0@2 1@3 2@4"}[victim]);
        char *expected = format_string("rank 0: 1 frame of records lost\n/records/all.frames is "
                                       "damaged at byte %zu: %zu bytes were skipped\n",
                                       offset, frame->size);
        assert_assessment(expected, "");
        free(expected);
        end_case(state);
        begin_case(state);
    }
}

static void rubbish_longer_than_any_frame_is_passed_over(void **state)
{
    (void)state;
    add_rank(0, 1, 3);
    struct text *frame = &built->frames[1];
    frame->size = 10 * FRAME_SIZE_MAX;
    frame->data = memset(reallocate((char *)frame->data, frame->size), FRAME_MAGIC[0], frame->size);
    open_run();
    assert_calls("0@2 2@4");
}

static void a_cut_frame_that_was_sent_again_loses_nothing(void **state)
{
    (void)state;
    add_rank(0, 1, 2);
    size_t size = built->frames[0].size;
    built->frames[0].size = 70;
    synthetic_run_save_frames(built, "first", 0, 1);
    built->frames[0].size = size;
    open_run();
    assert_calls("0@2 1@3");
    assert_assessment("", "/records/first.frames is cut short at byte 0: 70 bytes were skipped\n");
}

static void names_absent_ranks_and_gaps(void **state)
{
    (void)state;
    add_rank(1, 8, 0);
    struct synthetic_stream stream = synthetic_stream_start(built, 4, 8, "n1", 0);
    synthetic_add(&stream, (struct record){.kind = RECORD_GAP, .gap = {12, text_of("disk full")}});
    synthetic_add(&stream, (struct record){.kind = RECORD_GAP, .gap = {.calls = UNKNOWN}});
    synthetic_stream_end(&stream);
    built->job->ended_wall_ns = 0;
    open_run();
    assert_assessment("ranks 0,2-3,5-7: no records arrived; any that wait in another host's spool "
                      "are collected by `lanltrace finish` on that host\n"
                      "rank 4: at least 12 calls dropped: disk full\n"
                      "the job's end was not recorded, so its exit status is unknown\n",
                      "");
}

static void tells_a_daemon_from_a_killed_tracer(void **state)
{
    (void)state;
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct synthetic_stream stream = synthetic_stream_start(built, rank, 2, "n1", 0);
        struct synthetic_stream child = stream;
        synthetic_fork(&child, 2, 200 + rank);
        synthetic_exit(rank ? &child : &stream, 0);
        synthetic_stream_cut(&stream);
    }
    open_run();
    assert_assessment("rank 1: the records stop before the rank's end: it is still running, its "
                      "tracer was killed, or the last records were lost\n",
                      "rank 0: a process was left running; what it does after the job is not "
                      "shown\n");
}

static void a_run_without_records_is_incomplete(void **state)
{
    (void)state;
    open_run();
    assert_calls("");
    assert_assessment("no rank left any records\n", "");
}

static void a_later_format_is_refused(void **state)
{
    (void)state;
    add_rank(0, 1, 0);
    struct frame_header header;
    frame_check(built->frames[0].data, built->frames[0].size, &header);
    header.version = 2;
    frame_seal((char *)built->frames[0].data, &header);
    synthetic_run_save(built);
    struct error error;
    assert_null(run_open(built->directory, &error));
    assert_string_equal(error.text + strlen(built->directory),
                        "/records/all.frames has records of format 2, and this lanltrace reads "
                        "format 1; use a newer lanltrace");
}

static void a_file_for_each_rank_needs_few_descriptors(void **state)
{
    (void)state;
    for (uint32_t rank = 0; rank < 200; rank++) {
        add_rank(rank, 200, 1);
        char *name = format_string("%u", rank);
        synthetic_run_save_frames(built, name, 2 * rank, 2);
        free(name);
    }
    struct rlimit old;
    getrlimit(RLIMIT_NOFILE, &old);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, old.rlim_max});
    open_run();
    uint32_t rank = 0;
    FOR_EACH_CALL (event)
        assert_int_equal(event->stream->rank, rank++);
    setrlimit(RLIMIT_NOFILE, &old);
    assert_int_equal(rank, 200);
}

static void a_long_list_of_ranks_is_shortened(void **state)
{
    (void)state;
    struct rank_list list = {0};
    for (uint32_t rank = 0; rank < 1400; rank += 2)
        rank_list_add(&list, rank);
    struct rank_phrase phrase = rank_list_phrase(&list);
    assert_string_equal(phrase.text, "ranks 0,2,4,6,8,10,12,14,16,18,20,22,... (700 in all)");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin_case, end_case)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(begun_calls_come_whole_at_their_start),
        CASE(thousands_of_begun_calls_may_end_in_any_order),
        CASE(hosts_with_far_apart_clocks_are_interleaved),
        CASE(a_launch_host_whose_clock_is_ahead_gives_no_negative_times),
        CASE(any_order_and_repeats_of_frames_give_each_call_once_in_order),
        CASE(damage_anywhere_costs_only_its_frame),
        CASE(rubbish_longer_than_any_frame_is_passed_over),
        CASE(a_cut_frame_that_was_sent_again_loses_nothing),
        CASE(names_absent_ranks_and_gaps),
        CASE(tells_a_daemon_from_a_killed_tracer),
        CASE(a_run_without_records_is_incomplete),
        CASE(a_later_format_is_refused),
        CASE(a_file_for_each_rank_needs_few_descriptors),
        cmocka_unit_test(a_long_list_of_ranks_is_shortened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
