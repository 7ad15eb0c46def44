/* Threads go on while the tracer reads their rings. Their calls must still reach it in order. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/fast/recorder_rules.h"
#include "tracer/fast/ring_reader.h"

enum {
    CLOSER,
    TAKER,
    THREADS,
    REUSED_FD = 3,
    OTHER_FD = 4,
};

struct scene {
    struct ring_reader *readers[THREADS];
    struct buffer log;
};

static void begin_call(struct ring *ring, int number, int fd, uint64_t time)
{
    *(struct ring_record *)(ring->records + ring->head) = (struct ring_record){
        sizeof(struct ring_record), number,           .start = time, .position_before = UNKNOWN,
        .position_after = UNKNOWN,  .arguments = {fd}};
    ring->pending = ring->head + 1;
}

static void end_call(struct ring *ring, int64_t result, uint64_t time)
{
    struct ring_record *record = (struct ring_record *)(ring->records + ring->head);
    record->result = result;
    record->end = time;
    ring->head += record->size;
}

/* The first call is logged in the middle of a drain, which is when the closer goes on. */
static void log_call(void *context, const struct record *record)
{
    struct scene *scene = context;
    if (record->kind != RECORD_CALL)
        return;
    if (!scene->log.size) {
        end_call(scene->readers[CLOSER]->ring, 0, 30);
        begin_call(scene->readers[CLOSER]->ring, SYSCALL_fsync, OTHER_FD, 60);
    }
    put_format(&scene->log, "%s %.*s; ", syscall_row((int)record->call.number)->name,
               (int)record->call.path.size, record->call.path.data);
}

static void install(struct fd_table *files, int fd, const char *path)
{
    struct open_file *file = open_file_create(text_of(path), O_RDWR);
    fd_table_install(files, fd, file);
    open_file_release(file);
}

static void drain(struct ring_feed *feed, struct scene *scene, uint64_t now)
{
    feed->clock.now = (struct clock_pair){now, (int64_t)now};
    ring_readers_drain(feed, scene->readers, THREADS, now);
}

static void a_close_comes_before_the_next_use_of_its_number(void **unused)
{
    (void)unused;
    static struct stop_policy policy = {.fast_path = true};
    static struct recorder_rule rules[SYSCALL_LIMIT];
    assert_true(call_set_select(&policy.logged, NULL, NULL, &(struct error){0}) >= 0);
    recorder_rules_fill(rules, &policy);
    struct scene scene = {0};
    struct journal *journal = journal_create(log_call, NULL, &scene);
    struct ring_feed feed = {observer_create(&policy, NULL, false, journal), rules,
                             .clock.ns_per_tick = 1};
    struct account account = {.number = 1};
    struct fd_table *files = fd_table_create();
    install(files, REUSED_FD, "/old");
    install(files, OTHER_FD, "/new");
    struct actor actors[THREADS];
    struct ring_reader readers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        actors[i] = (struct actor){.account = &account, .files = files};
        readers[i] = (struct ring_reader){allocate(sizeof(struct ring) + RING_CAPACITY_MAX),
                                          &actors[i], .capacity = RING_CAPACITY_MAX};
        scene.readers[i] = &readers[i];
    }

    struct ring *closer = readers[CLOSER].ring, *taker = readers[TAKER].ring;
    begin_call(closer, SYSCALL_fsync, REUSED_FD, 1);
    end_call(closer, 0, 2);
    begin_call(closer, SYSCALL_close, REUSED_FD, 10);
    begin_call(taker, SYSCALL_dup, OTHER_FD, 11);
    end_call(taker, REUSED_FD, 12);
    drain(&feed, &scene, 20);
    begin_call(taker, SYSCALL_fsync, REUSED_FD, 40);
    end_call(taker, 0, 41);
    drain(&feed, &scene, 50);

    char *log = buffer_take_string(&scene.log);
    assert_string_equal(log, "fsync /old; close /old; dup /new; fsync /new; ");
    free(log);
    free(closer);
    free(taker);
    fd_table_release(files);
    account_release(&account);
    observer_destroy(feed.observer);
    journal_destroy(journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_close_comes_before_the_next_use_of_its_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
