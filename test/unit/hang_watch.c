/* --hang-timeout, with no network and with its clock set by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "aggregator/live/hang_watch.h"
#include "test/support/synthetic_run.h"

static struct synthetic_run *run;
static uv_loop_t loop;
static struct hang_watch watch;
static int64_t questions;

static int begin_case(void **state)
{
    (void)state;
    run = synthetic_run_create(NULL);
    watch = (struct hang_watch){
        .loop = &loop, .router = router_create(), .run_directory = run->directory, .timeout_s = 1};
    router_join(watch.router, &(struct peer_identity){.ranks = 1}, NULL);
    questions = 0;
    return uv_loop_init(&loop);
}

static int end_case(void **state)
{
    (void)state;
    router_destroy(watch.router);
    synthetic_run_remove(run);
    return uv_loop_close(&loop);
}

/* Lets a minute pass with no call, and answers whatever that makes the watch ask. */
static void stand_still(void)
{
    watch.quiet_ns += 60 * SECOND_NS;
    hang_watch_tick(&watch, false);
    struct snapshot snapshot = {.host = "n1",
                                .program = "/app",
                                .state = 'S',
                                .thread_count = 1,
                                .threads = &(struct thread_stack){.tid = 1, .call = "pause"}};
    struct text bytes = snapshot_encode(&snapshot);
    /* Serial numbers count the lines for the user too. */
    for (int64_t serial = 1, last = questions += 2; serial <= last; serial++)
        router_take_answer(watch.router, 0, &(struct message){MESSAGE_ANSWER, {serial}, bytes});
    free((char *)bytes.data);
}

static bool has_report(const char *name)
{
    char *report = synthetic_run_read(run, name);
    bool found = report && strstr(report, "blocked in pause");
    free(report);
    return found;
}

static void wait_for_turn(uv_work_t *work)
{
    uv_sem_wait(work->data);
}

static void the_loop_goes_on_while_the_report_waits_for_its_thread(void **state)
{
    (void)state;
    uv_sem_t turn;
    uv_sem_init(&turn, 0);
    uv_queue_work(&loop, &(uv_work_t){.data = &turn}, wait_for_turn, NULL);
    stand_still();
    uv_run(&loop, UV_RUN_NOWAIT);
    assert_false(has_report("hang-report.1.txt"));

    /* Even the job's end does not lose it. */
    hang_watch_release(&watch);
    uv_sem_post(&turn);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_true(has_report("hang-report.1.txt"));
}

static void each_hang_is_reported_once(void **state)
{
    (void)state;
    for (int minute = 0; minute < 3; minute++) {
        stand_still();
        uv_run(&loop, UV_RUN_DEFAULT);
    }
    assert_int_equal(watch.report_count, 1);
    hang_watch_hear(&watch, &(struct message){MESSAGE_PROGRESS, {false, false, true}, {0}});
    stand_still();
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(watch.report_count, 2);
    assert_true(has_report("hang-report.2.txt"));
}

int main(void)
{
    setenv("UV_THREADPOOL_SIZE", "1", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_loop_goes_on_while_the_report_waits_for_its_thread,
                                        begin_case, end_case),
        cmocka_unit_test_setup_teardown(each_hang_is_reported_once, begin_case, end_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
