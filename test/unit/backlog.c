#include "test/support/rig_fixture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "reports/reader/frame_store.h"
#include "tracer/send/backlog.h"

enum {
    SIZE = 16 * 1024,
    FIT_IN_MEMORY = BACKLOG_MEMORY / SIZE,
    FIT_IN_FILE = SPOOL_FILE_SIZE / SIZE,
};

static char frame[FRAME_SIZE_MAX], buffer[FRAME_SIZE_MAX];
static struct error error;

static struct backlog *create(const char *job_id, uint64_t limit)
{
    return backlog_create(spool_create(job_id, limit));
}

static int add(struct backlog *backlog, uint32_t sequence, uint32_t size, bool last)
{
    numbered_frame(frame, 0, sequence, size);
    return backlog_add(backlog, frame, size, last, &error);
}

static void add_many(struct backlog *backlog, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(add(backlog, i, SIZE, false), 0);
}

/* Reads once, expecting frames numbered from *sequence. */
static size_t read_on(struct backlog *backlog, uint64_t *position, uint32_t *sequence)
{
    size_t size = backlog_read(backlog, position, buffer, sizeof buffer);
    struct frame_header header;
    for (size_t offset = 0; offset < size; offset += header.size) {
        assert_int_equal(frame_check(buffer + offset, size - offset, &header), FRAME_INTACT);
        assert_int_equal(header.sequence, (*sequence)++);
    }
    *position += size;
    return size;
}

static void frames_come_back_in_order_whatever_happens(void **state)
{
    struct backlog *backlog = create("job", UINT64_MAX);
    unsigned seed = 7;
    uint32_t added = 0, read = 0, released = 0;
    uint64_t position = 0;
    for (int step = 0; step < 6000; step++) {
        int choice = rand_r(&seed) % 100, adding = step / 1000 % 2 ? 30 : 85;
        if (choice < adding) {
            uint32_t size = FRAME_HEADER_SIZE + 1 + rand_r(&seed) % (choice % 9 ? 20000 : 130000);
            assert_int_equal(add(backlog, added++, size, false), 0);
        } else if (choice < 92) {
            read_on(backlog, &position, &read);
        } else if (choice < 95) {
            assert_non_null(backlog_secure(backlog, &error));
        } else if (choice < 99) {
            backlog_release(backlog, position);
            released = read;
        } else {
            position = 0; /* as after a reconnection */
            read = released;
        }
    }
    while (read_on(backlog, &position, &read))
        continue;
    assert_int_equal(read, added);
    backlog_release(backlog, position);
    backlog_destroy(backlog);
    assert_int_equal(rig_count_files(*state, "lanltrace-*"), 0);
}

static void released_files_go_while_others_stay(void **state)
{
    struct backlog *backlog = create("job", UINT64_MAX);
    add_many(backlog, 3 * FIT_IN_FILE);
    backlog_secure(backlog, &error);
    assert_int_equal(rig_count_files(*state, "lanltrace-job-*/*"), 3);
    backlog_release(backlog, 2 * SPOOL_FILE_SIZE - SIZE);
    assert_int_equal(rig_count_files(*state, "lanltrace-job-*/*"), 2);
    backlog_destroy(backlog);
}

static void past_the_limit_only_the_last_frame_is_taken(void **state)
{
    struct rig *rig = *state;
    struct backlog *backlog = create("job", 1 << 20);
    uint32_t taken = 3 * FIT_IN_MEMORY;
    add_many(backlog, taken);
    assert_int_equal(add(backlog, taken, SIZE, false), -1);
    assert_non_null(strstr(error.text, "is at its limit of 1 MiB"));
    assert_int_equal(add(backlog, taken, FRAME_SIZE_MAX, true), 0);
    assert_non_null(backlog_secure(backlog, &error));
    backlog_destroy(backlog);

    assert_int_equal(spool_collect("job", rig->run_directory, 0, &error), 0);
    assert_int_equal(rig_stored_frames(rig, 0).unbroken, taken + 1);
}

static int open_first_file(struct backlog *backlog)
{
    char *path = format_string("%s/0000000000000000.frames", backlog_secure(backlog, &error));
    int fd = open(path, O_WRONLY);
    free(path);
    return fd;
}

static void a_damaged_spool_file_is_skipped_not_sent(void **state)
{
    (void)state;
    struct backlog *backlog = create("job", UINT64_MAX);
    add_many(backlog, 2 * FIT_IN_FILE);
    int fd = open_first_file(backlog);
    assert_int_equal(pwrite(fd, "damage", 6, 2 * SIZE + 100), 6);
    close(fd);

    uint64_t position = 0;
    uint32_t sequence = 0;
    assert_int_equal(read_on(backlog, &position, &sequence), 2 * SIZE);
    for (sequence = FIT_IN_FILE; read_on(backlog, &position, &sequence);)
        continue;
    assert_int_equal(sequence, 2 * FIT_IN_FILE);
    backlog_destroy(backlog);
}

static void collecting_takes_whole_frames_of_this_job_once(void **state)
{
    struct rig *rig = *state;
    struct backlog *ours = create("job", UINT64_MAX), *theirs = create("job2", UINT64_MAX);
    add_many(ours, 10);
    add_many(theirs, 20);
    backlog_secure(theirs, &error);
    int fd = open_first_file(ours);
    assert_int_equal(ftruncate(fd, 10 * SIZE - 1), 0);
    close(fd);
    backlog_destroy(ours);
    backlog_destroy(theirs);

    for (int i = 0; i < 2; i++)
        assert_int_equal(spool_collect("job", rig->run_directory, 0, &error), 0);
    assert_int_equal(rig_stored_frames(rig, 0).distinct, 9);
    assert_int_equal(rig_count_files(rig, "run/records/spool*"), 1);
    assert_int_equal(rig_count_files(rig, "lanltrace-job-*"), 0);
    assert_int_equal(rig_count_files(rig, "lanltrace-job2-*/*"), 1);
}

static void count_frame(void *count, uint64_t position, const struct frame_header *header)
{
    (void)position, (void)header;
    ++*(size_t *)count;
}

static void collecting_keeps_the_frames_behind_a_damaged_one(void **state)
{
    struct rig *rig = *state;
    struct backlog *backlog = create("job", UINT64_MAX);
    add_many(backlog, FIT_IN_FILE);
    int fd = open_first_file(backlog);
    assert_int_equal(pwrite(fd, "damage", 6, 2 * SIZE + 100), 6);
    close(fd);
    backlog_destroy(backlog);

    assert_int_equal(spool_collect("job", rig->run_directory, 0, &error), 0);
    size_t frames = 0;
    struct frame_store *store = frame_store_open(rig->run_directory, count_frame, &frames, &error);
    assert_int_equal(frames, FIT_IN_FILE - 1);
    assert_int_equal(frame_store_damage(store)->count, 1);
    frame_store_close(store);
}

static void a_live_tracers_spool_is_copied_but_left(void **state)
{
    struct rig *rig = *state;
    struct backlog *backlog = create("", UINT64_MAX);
    add_many(backlog, 5);
    backlog_secure(backlog, &error);
    backlog_assign(backlog, "job");
    backlog_mark_settled(backlog);
    assert_int_equal(spool_collect("job", rig->run_directory, INT64_MAX, &error), 0);
    assert_int_equal(rig_stored_frames(rig, 0).unbroken, 5);
    assert_int_equal(rig_count_files(rig, "lanltrace-job-*/*"), 1);
    backlog_destroy(backlog);
}

static void a_spool_that_cannot_be_collected_stays(void **state)
{
    struct backlog *backlog = create("job", UINT64_MAX);
    add_many(backlog, 5);
    backlog_secure(backlog, &error);
    backlog_destroy(backlog);
    assert_int_equal(spool_collect("job", "/nonexistent", 0, &error), -1);
    assert_non_null(strstr(error.text, "records stay in "));
    assert_int_equal(rig_count_files(*state, "lanltrace-job-*/*"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(frames_come_back_in_order_whatever_happens),
        RIG_TEST(released_files_go_while_others_stay),
        RIG_TEST(past_the_limit_only_the_last_frame_is_taken),
        RIG_TEST(a_damaged_spool_file_is_skipped_not_sent),
        RIG_TEST(collecting_takes_whole_frames_of_this_job_once),
        RIG_TEST(collecting_keeps_the_frames_behind_a_damaged_one),
        RIG_TEST(a_live_tracers_spool_is_copied_but_left),
        RIG_TEST(a_spool_that_cannot_be_collected_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
