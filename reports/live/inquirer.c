#include "reports/live/inquirer.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/dialer.h"
#include "common/job.h"
#include "common/memory.h"

enum {
    RELAY_MS = 3000, /* for the aggregator, beyond its own wait for the ranks */
};

struct inquirer {
    uv_loop_t loop;
    uv_timer_t patience;
    struct contact contact;
    struct peer_identity identity;
    struct dialer *dialer;
    struct channel *channel;
    uint32_t rank_count;
    struct answers *answers; /* while a question is out */
    bool is_waiting, has_heard;
};

static void give_up(uv_timer_t *patience)
{
    struct inquirer *inquirer = patience->data;
    inquirer->is_waiting = false;
    uv_stop(&inquirer->loop);
}

static bool on_message(void *context, const struct message *message)
{
    struct inquirer *inquirer = context;
    if (message->type == MESSAGE_ANSWER && inquirer->answers) {
        answers_add(inquirer->answers, message->values[1], message->values[2], message->payload);
        uv_timer_start(&inquirer->patience, give_up, RELAY_MS, 0);
        return true;
    }
    if (message->type != (inquirer->answers ? MESSAGE_ANSWERED : MESSAGE_RANKS))
        return false;
    if (message->type == MESSAGE_RANKS)
        inquirer->rank_count = message->values[0];
    inquirer->has_heard = true;
    inquirer->is_waiting = false;
    return true;
}

static void on_end(void *context)
{
    struct inquirer *inquirer = context;
    inquirer->channel = NULL;
    give_up(&inquirer->patience);
}

static void on_dialled(void *context, struct channel *channel)
{
    static const struct channel_listener listener = {on_message, on_end, NULL};
    struct inquirer *inquirer = context;
    inquirer->dialer = NULL;
    inquirer->channel = channel;
    if (channel)
        channel_trust(channel, &listener, inquirer);
    else
        on_end(inquirer);
}

/* Sends `message` unless that is NULL. Returns whether the whole reply came. */
static bool await_reply(struct inquirer *inquirer, const struct message *message,
                        uint64_t timeout_ms)
{
    struct sigaction saved;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &saved);
    inquirer->is_waiting = true;
    inquirer->has_heard = false;
    if (message)
        channel_send(inquirer->channel, message);
    uv_update_time(&inquirer->loop);
    uv_timer_start(&inquirer->patience, give_up, timeout_ms, 0);
    while (inquirer->is_waiting)
        uv_run(&inquirer->loop, UV_RUN_ONCE);
    sigaction(SIGPIPE, &saved, NULL);
    return inquirer->has_heard;
}

static int find_aggregator(struct inquirer *inquirer, const char *run, struct error *error)
{
    if (access(run, X_OK) != 0 && errno == EACCES)
        return error_set_errno(error, "only a job's owner may look into it, and %s is closed", run);
    struct job *job = job_load(run, error);
    if (!job)
        return -1;
    bool has_ended = job->ended_wall_ns;
    job_destroy(job);
    if (has_ended)
        return error_set(error, "the job of %s has ended", run);
    const struct contact *contact = &inquirer->contact;
    if (!contact_load(&inquirer->contact, run))
        return error_set(error,
                         "the job of %s is not running: its ranks have ended, or rank 0 "
                         "has yet to start",
                         run);
    if (!contact->address_count && strcmp(contact->host, inquirer->identity.host) != 0)
        return error_set(error, "the job of %s can be reached only from %s; run this there", run,
                         contact->host);
    return 0;
}

struct inquirer *inquirer_open(const char *run_directory, int timeout_ms, struct error *error)
{
    struct inquirer *inquirer = allocate(sizeof *inquirer);
    inquirer->identity.role = PEER_INQUIRER;
    gethostname(inquirer->identity.host, HOST_NAME_SIZE);
    int result = find_aggregator(inquirer, run_directory, error);
    if (result == 0 && (result = uv_loop_init(&inquirer->loop)) < 0)
        error_set(error, "cannot ask the job: %s", uv_strerror(result));
    if (result < 0) {
        free(inquirer);
        return NULL;
    }
    uv_timer_init(&inquirer->loop, &inquirer->patience);
    inquirer->patience.data = inquirer;
    inquirer->dialer = dialer_start(&inquirer->loop, &inquirer->contact, &inquirer->identity,
                                    on_dialled, inquirer);
    if (await_reply(inquirer, NULL, timeout_ms))
        return inquirer;
    error_set(error, "the aggregator of %s, on %s, does not answer; the job may have been killed",
              run_directory, inquirer->contact.host);
    inquirer_close(inquirer);
    return NULL;
}

void inquirer_close(struct inquirer *inquirer)
{
    if (!inquirer)
        return;
    dialer_cancel(inquirer->dialer);
    channel_close(inquirer->channel);
    uv_close((uv_handle_t *)&inquirer->patience, NULL);
    uv_run(&inquirer->loop, UV_RUN_DEFAULT);
    uv_loop_close(&inquirer->loop);
    free(inquirer);
}

uint32_t inquirer_rank_count(const struct inquirer *inquirer)
{
    return inquirer->rank_count;
}

int inquirer_ask(struct inquirer *inquirer, const struct question *question,
                 const struct rank_set *ranks, int timeout_ms, struct answers *answers,
                 struct error *error)
{
    struct buffer list = {0};
    put_ranks(&list, ranks, SIZE_MAX);
    struct message message = {
        MESSAGE_ASK, {timeout_ms, question->kind, question->argument}, {list.data, list.size}};
    inquirer->answers = answers;
    bool has_heard =
        inquirer->channel && await_reply(inquirer, &message, (uint64_t)timeout_ms + RELAY_MS);
    inquirer->answers = NULL;
    buffer_release(&list);
    if (has_heard)
        return 0;
    return error_set(error, inquirer->channel ? "the job's aggregator has stopped answering"
                                              : "the job has ended");
}
