#include "test/support/rig_fixture.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "aggregator/aggregator.h"
#include "aggregator/clock_survey.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "test/support/plain_peer.h"

enum {
    SIZE = 1000,
};

static struct contact contact;
static struct message received;
static struct error error;
static char frame[FRAME_SIZE_MAX];

static void start(struct rig *rig)
{
    rig_start_aggregator(rig);
    assert_true(contact_load(&contact, rig->run_directory));
}

static struct peer_identity tracer(uint32_t rank)
{
    struct peer_identity identity = {PEER_TRACER, rank, 2, rank + 1, "", 0};
    memcpy(identity.host, contact.host, HOST_NAME_SIZE);
    return identity;
}

static int join(uint32_t rank)
{
    struct peer_identity identity = tracer(rank);
    return plain_join(&contact, LOOPBACK_ADDRESS, &identity);
}

static void send_frame(int fd, uint32_t size)
{
    plain_send(fd, &(struct message){MESSAGE_FRAME, {size}, {frame, size}});
}

static void assert_stores(const struct rig *rig, int fd, uint32_t rank)
{
    numbered_frame(frame, rank, 0, SIZE);
    send_frame(fd, SIZE);
    assert_true(plain_await(fd, MESSAGE_STORED, &received));
    assert_int_equal(received.values[0], SIZE);
    assert_int_equal(rig_stored_frames(rig, rank).unbroken, 1);
}

static void assert_dropped(int fd)
{
    assert_false(plain_receive(fd, &received));
    close(fd);
}

static void end_rank(int fd, int wait_status, bool stream_ended)
{
    plain_send(fd, &(struct message){MESSAGE_RANK_ENDED, {wait_status, stream_ended}, {0}});
}

static void assert_next(int fd, enum message_type type)
{
    assert_true(plain_receive(fd, &received));
    assert_int_equal(received.type, type);
}

static void the_contact_file_is_private_and_goes_at_the_end(void **state)
{
    struct rig *rig = *state;
    start(rig);
    struct stat status;
    char *path = format_string("%s/contact", rig->run_directory);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_string_equal(contact.job_id, rig->job->id);
    assert_int_equal(strlen(contact.secret), 64);

    assert_int_equal(aggregator_settle(rig->run_directory, &error), 0);
    assert_int_equal(rig_reap_aggregator(rig, NULL), 0);
    assert_int_equal(stat(path, &status), -1);
    free(path);
}

static void a_second_aggregator_is_refused(void **state)
{
    struct rig *rig = *state;
    start(rig);
    struct aggregator_settings settings = {.loopback_only = true};
    assert_int_equal(aggregator_run(rig->run_directory, &settings, &error), -1);
    assert_non_null(strstr(error.text, "already has an aggregator"));
    assert_stores(rig, join(0), 0);
}

static void strangers_are_dropped_and_harm_nobody(void **state)
{
    start(*state);
    int honest = join(0), silent = plain_connect(contact.port), fd;

    dprintf(fd = plain_connect(contact.port), "GET / HTTP/1.0\r\n\r\n");
    assert_dropped(fd);
    numbered_frame(frame, 1, 0, 100);
    send_frame(fd = plain_connect(contact.port), 100);
    assert_dropped(fd);
    plain_send(fd = plain_connect(contact.port),
               &(struct message){MESSAGE_HELLO, {PROTOCOL_VERSION}, {frame, SIZE}});
    assert_dropped(fd);
    plain_send(fd = plain_connect(contact.port),
               &(struct message){MESSAGE_HELLO, {PROTOCOL_VERSION + 1}, {frame, NONCE_SIZE}});
    assert_dropped(fd);

    struct peer_identity identity = tracer(1);
    assert_int_equal(plain_join(&contact, "a proof for another address", &identity), -1);
    contact.secret[0] ^= 1;
    assert_int_equal(join(1), -1);

    assert_stores(*state, honest, 0);
    assert_dropped(silent);
    assert_int_equal(rig_stored_frames(*state, 1).distinct, 0);
}

static void bad_frames_end_the_connection_unstored(void **state)
{
    start(*state);
    int honest = join(0), fd;
    numbered_frame(frame, 1, 0, SIZE);
    send_frame(fd = join(1), SIZE - 1);
    assert_dropped(fd);
    send_frame(fd = join(1), SIZE + 1);
    assert_dropped(fd);
    send_frame(fd = join(2), SIZE); /* another rank's */
    assert_dropped(fd);
    frame[SIZE - 1] ^= 1;
    send_frame(fd = join(1), SIZE);
    assert_dropped(fd);

    char header[MESSAGE_HEADER_SIZE];
    message_write_header(&(struct message){MESSAGE_FRAME, {0}, {"", MESSAGE_PAYLOAD_MAX + 1}},
                         header);
    assert_int_equal(write(fd = join(1), header, sizeof header), sizeof header);
    assert_dropped(fd);

    assert_stores(*state, honest, 0);
    assert_int_equal(rig_stored_frames(*state, 1).distinct, 0);
}

static void a_stalled_tracer_delays_no_other(void **state)
{
    start(*state);
    char half[MESSAGE_HEADER_SIZE + SIZE / 2] = "";
    message_write_header(&(struct message){MESSAGE_FRAME, {0}, {"", SIZE}}, half);
    assert_int_equal(write(join(0), half, sizeof half), sizeof half);
    assert_stores(*state, join(1), 1);
}

static void rank_0_is_held_until_the_others_have_ended(void **state)
{
    start(*state);
    int first = join(0), second = join(1);
    end_rank(first, 0, true);
    assert_next(first, MESSAGE_WAIT);
    assert_next(first, MESSAGE_WAIT);
    end_rank(second, 0, true);
    assert_next(second, MESSAGE_RELEASE);
    assert_true(plain_await(first, MESSAGE_RELEASE, &received));
    assert_int_equal(rig_reap_aggregator(*state, NULL), 0);
}

static void rank_0_is_not_held_if_it_failed_or_left_a_daemon(void **state)
{
    start(*state);
    assert_true(join(1) >= 0);
    int failed = join(0), lingering = join(0);
    end_rank(failed, W_EXITCODE(3, 0), true);
    assert_next(failed, MESSAGE_RELEASE);
    end_rank(lingering, 0, false);
    assert_next(lingering, MESSAGE_RELEASE);
}

static void the_aggregator_ends_when_its_tracers_are_killed(void **state)
{
    start(*state);
    close(join(0));
    close(join(1));
    assert_int_equal(rig_reap_aggregator(*state, NULL), 0);
    assert_int_equal(rig_count_files(*state, "run/contact"), 0);
}

static void an_unsure_tracer_cannot_take_a_rank_twice(void **state)
{
    start(*state);
    struct peer_identity identity = tracer(1);
    identity.role = PEER_UNSURE_TRACER;
    assert_true(plain_join(&contact, LOOPBACK_ADDRESS, &identity) >= 0);
    assert_true(plain_join(&contact, LOOPBACK_ADDRESS, &identity) >= 0);
    identity.stream++;
    assert_int_equal(plain_join(&contact, LOOPBACK_ADDRESS, &identity), -1);
    identity.rank = 2;
    identity.ranks = 3;
    assert_int_equal(plain_join(&contact, LOOPBACK_ADDRESS, &identity), -1);
}

static void another_host_is_timed_and_its_name_makes_no_file(void **state)
{
    struct rig *rig = *state;
    start(rig);
    const int64_t ahead = 1000 * SECOND_NS;
    struct peer_identity identity = {PEER_TRACER, 0, 1, 1, "../../escaped", 0};
    int fd = plain_join(&contact, LOOPBACK_ADDRESS, &identity);
    end_rank(fd, 0, true);
    while (plain_await(fd, MESSAGE_PING, &received))
        plain_send(fd, &(struct message){MESSAGE_PONG, {monotonic_ns() + ahead, 42}, {0}});
    assert_int_equal(rig_reap_aggregator(rig, NULL), 0);

    size_t count;
    struct clock_sample *samples = clock_samples_load(rig->run_directory, &count, NULL, NULL);
    assert_in_range(count, 1, 2);
    assert_string_equal(samples->host, "../../escaped");
    assert_string_equal(samples->reference_host, contact.host);
    assert_in_range(samples->remote - ahead, samples->sent, samples->received);
    assert_int_equal(samples->wall_offset, 42);
    assert_int_equal(rig_count_files(rig, "*"), 1);
    free(samples);
}

static void an_hour_keeps_few_samples_and_the_best(void **state)
{
    struct rig *rig = *state;
    struct clock_survey *survey = clock_survey_create(rig->run_directory, "head");
    assert_null(clock_survey_host(survey, "head"));
    struct surveyed_host *host = clock_survey_host(survey, "h1");
    size_t bursts = 0, count;
    for (int64_t now = SECOND_NS; now < 3600 * SECOND_NS; now += SECOND_NS / 4) {
        bool more = surveyed_host_begin(host, now, false);
        bursts += more;
        for (int64_t trip = 0; more; trip++) {
            int64_t there = trip == 3 ? 5 : 50, back = trip == 9 ? 7 : 70;
            more = surveyed_host_measure(host, now + trip, now + trip + there,
                                         now + trip + there + back, 0);
        }
    }
    clock_survey_save(survey);
    clock_survey_destroy(survey);

    struct clock_sample *samples = clock_samples_load(rig->run_directory, &count, NULL, NULL);
    assert_in_range(bursts, 430, 470);
    assert_int_equal(count, 2 * bursts);
    assert_int_equal(samples[0].remote - samples[0].sent, 5);
    assert_int_equal(samples[1].received - samples[1].remote, 7);
    free(samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_contact_file_is_private_and_goes_at_the_end),
        RIG_TEST(a_second_aggregator_is_refused),
        RIG_TEST(strangers_are_dropped_and_harm_nobody),
        RIG_TEST(bad_frames_end_the_connection_unstored),
        RIG_TEST(a_stalled_tracer_delays_no_other),
        RIG_TEST(rank_0_is_held_until_the_others_have_ended),
        RIG_TEST(rank_0_is_not_held_if_it_failed_or_left_a_daemon),
        RIG_TEST(the_aggregator_ends_when_its_tracers_are_killed),
        RIG_TEST(an_unsure_tracer_cannot_take_a_rank_twice),
        RIG_TEST(another_host_is_timed_and_its_name_makes_no_file),
        RIG_TEST(an_hour_keeps_few_samples_and_the_best),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
