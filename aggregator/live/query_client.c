#include "aggregator/live/query_client.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/format/job.h"
#include "common/wire/dialer.h"

enum {
    RELAY_MS = 3000, /* for the aggregator, beyond its own wait for the ranks */
};

struct query_client {
    uv_loop_t loop;
    uv_timer_t patience;
    struct contact contact;
    struct peer_identity identity;
    struct dialer *dialer;
    struct channel *channel;
    struct rank_set ranks;
    struct answers *answers; /* while a question is out */
    bool is_waiting, has_heard;
};

static void give_up(uv_timer_t *patience)
{
    struct query_client *client = patience->data;
    client->is_waiting = false;
    uv_stop(&client->loop);
}

static bool on_message(void *context, const struct message *message)
{
    struct query_client *client = context;
    bool is_answer = message->type == MESSAGE_ANSWER && client->answers;
    if (is_answer)
        answers_add(client->answers, message->values[1], message->values[2], message->payload);
    if (is_answer || message->type == MESSAGE_WAIT) {
        uv_timer_start(&client->patience, give_up, RELAY_MS, 0);
        return true;
    }
    if (message->type != (client->answers ? MESSAGE_ANSWERED : MESSAGE_RANKS))
        return false;
    if (message->type == MESSAGE_RANKS && message->payload.size) {
        char *list = copy_bytes(message->payload.data, message->payload.size);
        rank_set_parse(&client->ranks, list, &(struct error){""});
        free(list);
    }
    client->has_heard = true;
    client->is_waiting = false;
    return true;
}

static void on_end(void *context)
{
    struct query_client *client = context;
    client->channel = NULL;
    give_up(&client->patience);
}

static void on_dialled(void *context, struct channel *channel)
{
    static const struct channel_handlers handlers = {on_message, on_end, NULL};
    struct query_client *client = context;
    client->dialer = NULL;
    client->channel = channel;
    if (channel)
        channel_trust(channel, &handlers, client);
    else
        on_end(client);
}

/* Sends `message` unless that is NULL. Returns whether the whole reply came. */
static bool await_reply(struct query_client *client, const struct message *message,
                        uint64_t timeout_ms)
{
    struct sigaction saved;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &saved);
    client->is_waiting = true;
    client->has_heard = false;
    if (message)
        channel_send(client->channel, message);
    uv_update_time(&client->loop);
    uv_timer_start(&client->patience, give_up, timeout_ms, 0);
    while (client->is_waiting)
        uv_run(&client->loop, UV_RUN_ONCE);
    sigaction(SIGPIPE, &saved, NULL);
    return client->has_heard;
}

static int find_aggregator(struct contact *contact, const char *run, struct error *error)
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
    if (!contact_load(contact, run))
        return error_set(error,
                         "the job of %s is not running: its ranks have ended, or rank 0 "
                         "has yet to start",
                         run);
    char host[HOST_NAME_SIZE] = "";
    gethostname(host, sizeof host);
    if (!contact->address_count && strcmp(contact->host, host) != 0)
        return error_set(error, "the job of %s can be reached only from %s; run this there", run,
                         contact->host);
    return 0;
}

static struct query_client *dial(const struct contact *contact, enum peer_role role,
                                 struct error *error)
{
    struct query_client *client = allocate(sizeof *client);
    *client = (struct query_client){.contact = *contact, .identity.role = role};
    gethostname(client->identity.host, HOST_NAME_SIZE);
    int result = uv_loop_init(&client->loop);
    if (result < 0) {
        error_set(error, "cannot ask the job: %s", uv_strerror(result));
        free(client);
        return NULL;
    }
    uv_timer_init(&client->loop, &client->patience);
    client->patience.data = client;
    client->dialer =
        dialer_start(&client->loop, &client->contact, &client->identity, on_dialled, client);
    return client;
}

void query_client_await_end(const struct contact *contact)
{
    struct query_client *client = dial(contact, PEER_SETTLER, &(struct error){""});
    if (client)
        await_reply(client, NULL, RELAY_MS);
    query_client_close(client);
}

struct query_client *query_client_open(const char *run_directory, int timeout_ms,
                                       struct error *error)
{
    struct contact contact;
    if (find_aggregator(&contact, run_directory, error) < 0)
        return NULL;
    struct query_client *client = dial(&contact, PEER_QUERY_CLIENT, error);
    if (!client || await_reply(client, NULL, timeout_ms))
        return client;
    error_set(error, "the aggregator of %s, on %s, does not answer; the job may have been killed",
              run_directory, client->contact.host);
    query_client_close(client);
    return NULL;
}

void query_client_close(struct query_client *client)
{
    if (!client)
        return;
    dialer_cancel(client->dialer);
    channel_close(client->channel);
    uv_close((uv_handle_t *)&client->patience, NULL);
    uv_run(&client->loop, UV_RUN_DEFAULT);
    uv_loop_close(&client->loop);
    rank_set_release(&client->ranks);
    free(client);
}

const struct rank_set *query_client_ranks(const struct query_client *client)
{
    return &client->ranks;
}

int query_client_ask(struct query_client *client, const struct question *question,
                     const struct rank_set *ranks, int timeout_ms, struct answers *answers,
                     struct error *error)
{
    struct buffer list = {0};
    put_ranks(&list, ranks, SIZE_MAX);
    struct message message = {
        MESSAGE_ASK, {timeout_ms, question->kind, question->argument}, {list.data, list.size}};
    client->answers = answers;
    bool has_heard =
        client->channel && await_reply(client, &message, (uint64_t)timeout_ms + RELAY_MS);
    client->answers = NULL;
    buffer_release(&list);
    if (has_heard)
        return 0;
    return error_set(error, client->channel ? "the job's aggregator has stopped answering"
                                            : "the job has ended");
}
