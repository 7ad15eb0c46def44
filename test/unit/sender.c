#include "test/support/rig_fixture.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "aggregator/aggregator.h"
#include "common/base/memory.h"
#include "test/support/plain_peer.h"
#include "tracer/send/backlog.h"
#include "tracer/send/sender.h"

enum {
    RANK = 1,
    SIZE = 16 * 1024,
    FAILED = W_EXITCODE(1, 0),
};

static struct error error;
static uint32_t submitted;

static struct sender *create(const struct rig *rig, const char *job_id, const char *spool_mib)
{
    static struct run_settings options;
    static const struct stream_identity identity = {RANK + 1, RANK, 2, "elsewhere", 0, 0, NULL};
    options = (struct run_settings){.directory = rig->run_directory, .job_id = job_id};
    setenv("LANLTRACE_SPOOL_MIB", spool_mib, true);
    submitted = 0;
    return sender_create(&options, &identity, BY_ANOTHER_RANK);
}

static bool submit(struct sender *sender)
{
    static char frame[SIZE];
    struct frame_header header = numbered_frame(frame, RANK, submitted, SIZE);
    bool taken = sender_submit(sender, frame, &header, &error);
    submitted += taken;
    return taken;
}

static void submit_many(struct sender *sender, int count)
{
    for (int i = 0; i < count; i++)
        assert_true(submit(sender));
    sender_flush(sender);
}

static void await_empty_spool(const struct rig *rig)
{
    while (rig_count_files(rig, "lanltrace-*/*"))
        usleep(1000);
}

static struct stored_frames end_with_all_stored(const struct rig *rig, struct sender *sender,
                                                int wait_status)
{
    sender_delay_exit(sender, wait_status, true);
    struct stored_frames stored = rig_stored_frames(rig, RANK);
    assert_int_equal(stored.unbroken, submitted);
    sender_destroy(sender);
    assert_int_equal(rig_count_files(rig, "lanltrace-*"), 0);
    return stored;
}

static void a_late_aggregator_gets_the_spool(void **state)
{
    struct rig *rig = *state;
    struct sender *sender = create(rig, rig->job->id, "");
    submit_many(sender, 600);
    assert_int_equal(rig_count_files(rig, "lanltrace-*/*"), 3);
    rig_start_aggregator(rig);
    await_empty_spool(rig);
    assert_int_equal(end_with_all_stored(rig, sender, 0).through_aggregator, 600);
}

static void no_spool_is_needed_while_the_aggregator_works(void **state)
{
    struct rig *rig = *state;
    rig_start_aggregator(rig);
    struct sender *sender = create(rig, rig->job->id, "0");
    submit_many(sender, 2000);
    end_with_all_stored(rig, sender, 0);
}

static void a_killed_aggregator_loses_nothing_and_a_new_one_is_found(void **state)
{
    struct rig *rig = *state;
    rig_start_aggregator(rig);
    struct sender *sender = create(rig, rig->job->id, "");
    submit_many(sender, 100);
    await_empty_spool(rig);
    kill(rig->aggregator, SIGSTOP);
    submit_many(sender, 100);
    kill(rig->aggregator, SIGKILL);
    rig_reap_aggregator(rig, NULL);
    submit_many(sender, 100);
    await_empty_spool(rig);
    assert_int_equal(rig_stored_frames(rig, RANK).unbroken, 300);

    rig_start_aggregator(rig);
    while (rig_count_files(rig, "run/records/aggregator-*.frames") < 2) {
        submit_many(sender, 1);
        usleep(10000);
    }
    end_with_all_stored(rig, sender, 0);
}

static void a_failed_rank_is_safe_though_the_aggregator_is_stopped(void **state)
{
    struct rig *rig = *state;
    rig_start_aggregator(rig);
    kill(rig->aggregator, SIGSTOP);
    struct sender *sender = create(rig, rig->job->id, "");
    submit_many(sender, 100);
    sender_delay_exit(sender, FAILED, true);
    assert_int_equal(rig_stored_frames(rig, RANK).unbroken, 100);
    kill(rig->aggregator, SIGCONT);
    sender_destroy(sender);
}

static void a_daemon_is_recorded_after_the_aggregator_has_gone(void **state)
{
    struct rig *rig = *state;
    rig_start_aggregator(rig);
    struct sender *sender = create(rig, rig->job->id, "");
    submit_many(sender, 3);
    sender_delay_exit(sender, 0, false);
    assert_int_equal(aggregator_settle(rig->run_directory, &error), 0);
    assert_int_equal(rig_reap_aggregator(rig, NULL), 0);
    submit_many(sender, 3);
    await_empty_spool(rig);
    assert_int_equal(rig_stored_frames(rig, RANK).unbroken, 6);
    sender_destroy(sender);
}

static void flushed_frames_outlive_a_killed_tracer(void **state)
{
    struct rig *rig = *state;
    pid_t tracer = fork();
    if (tracer == 0) {
        submit_many(create(rig, rig->job->id, ""), 70);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(tracer, NULL, 0), tracer);
    assert_int_equal(aggregator_settle(rig->run_directory, &error), 0);
    assert_int_equal(rig_stored_frames(rig, RANK).unbroken, 70);
    assert_int_equal(rig_count_files(rig, "lanltrace-*"), 0);
}

static void another_jobs_run_gets_nothing_and_a_full_spool_refuses(void **state)
{
    struct rig *rig = *state;
    rig_start_aggregator(rig);
    struct sender *sender = create(rig, "other", "1");
    while (submit(sender))
        continue;
    assert_int_equal(submitted, ((1 << 20) + BACKLOG_MEMORY) / SIZE);
    assert_non_null(strstr(error.text, "at its limit of 1 MiB"));
    sender_delay_exit(sender, FAILED, true);
    sender_destroy(sender);
    assert_int_equal(rig_stored_frames(rig, RANK).distinct, 0);
    assert_int_equal(rig_count_files(rig, "lanltrace-other-*/*"), 1);
}

static void a_stranger_on_a_stale_address_hears_only_a_nonce(void **state)
{
    struct rig *rig = *state;
    struct contact contact = {0};
    snprintf(contact.job_id, JOB_ID_SIZE, "%s", rig->job->id);
    int server = plain_listen(&contact.port);
    assert_int_equal(contact_publish(&contact, rig->run_directory, &error), 0);
    struct sender *sender = create(rig, rig->job->id, "");
    submit_many(sender, 5);

    const char guess[NONCE_SIZE + PROOF_SIZE] = "";
    const struct message tries[] = {
        {MESSAGE_CHALLENGE, {0}, {guess, sizeof guess}},
        {.type = MESSAGE_WELCOME},
    };
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        int fd = accept(server, NULL, NULL);
        struct message message;
        assert_true(plain_receive(fd, &message));
        assert_int_equal(message.type, MESSAGE_HELLO);
        assert_int_equal(message.payload.size, NONCE_SIZE);
        plain_send(fd, &tries[i]);
        assert_false(plain_receive(fd, &message));
        close(fd);
    }
    close(server);
    assert_int_equal(end_with_all_stored(rig, sender, 0).through_aggregator, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_late_aggregator_gets_the_spool),
        RIG_TEST(no_spool_is_needed_while_the_aggregator_works),
        RIG_TEST(a_killed_aggregator_loses_nothing_and_a_new_one_is_found),
        RIG_TEST(a_failed_rank_is_safe_though_the_aggregator_is_stopped),
        RIG_TEST(a_daemon_is_recorded_after_the_aggregator_has_gone),
        RIG_TEST(flushed_frames_outlive_a_killed_tracer),
        RIG_TEST(another_jobs_run_gets_nothing_and_a_full_spool_refuses),
        RIG_TEST(a_stranger_on_a_stale_address_hears_only_a_nonce),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
