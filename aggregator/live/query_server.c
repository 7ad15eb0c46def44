#include "aggregator/live/query_server.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/base/memory.h"

struct caller {
    LIST_ENTRY(caller) link;
    struct query_server *server;
    struct channel *channel;
    bool knows_ranks, is_waiting;
    struct answers answers; /* lent to the channel */
};

struct query_server {
    struct router *router;
    LIST_HEAD(, caller) callers;
};

static void on_answers(void *context, struct answers answers)
{
    struct caller *caller = context;
    /* It has read the last ones, or it would not have asked again. */
    answers_release(&caller->answers);
    caller->answers = answers;
    caller->is_waiting = false;
    struct message *messages = allocate((answers.count + 1) * sizeof *messages);
    for (size_t i = 0; i < answers.count; i++) {
        const struct answer *answer = &answers.items[i];
        messages[i] =
            (struct message){MESSAGE_ANSWER, {0, answer->rank, answer->has_ended}, answer->bytes};
    }
    messages[answers.count].type = MESSAGE_ANSWERED;
    channel_send_many(caller->channel, messages, answers.count + 1);
    free(messages);
}

static bool on_message(void *context, const struct message *message)
{
    struct caller *caller = context;
    int64_t timeout_ms = message->values[0];
    if (message->type != MESSAGE_ASK || caller->is_waiting || !message->payload.size ||
        timeout_ms < 0 || timeout_ms > INT32_MAX)
        return false;
    char *list = copy_bytes(message->payload.data, message->payload.size);
    struct rank_set ranks = {0};
    struct question question = {message->values[1], message->values[2], NULL};
    caller->is_waiting = rank_set_parse(&ranks, list, &(struct error){""}) == 0;
    if (caller->is_waiting)
        router_ask(caller->server->router, &question, &ranks, timeout_ms, on_answers, caller);
    rank_set_release(&ranks);
    free(list);
    return caller->is_waiting;
}

static void forget(void *context)
{
    struct caller *caller = context;
    router_cancel(caller->server->router, caller);
    answers_release(&caller->answers);
    LIST_REMOVE(caller, link);
    free(caller);
}

void query_server_tick(struct query_server *server)
{
    for (struct caller *caller = LIST_FIRST(&server->callers);
         caller && router_has_ranks(server->router); caller = LIST_NEXT(caller, link)) {
        if (caller->knows_ranks)
            continue;
        struct rank_set ranks = router_all_ranks(server->router);
        struct buffer list = {0};
        put_ranks(&list, &ranks, SIZE_MAX);
        channel_send(caller->channel,
                     &(struct message){MESSAGE_RANKS, {0}, {list.data, list.size}});
        caller->knows_ranks = true;
        buffer_release(&list);
        rank_set_release(&ranks);
    }
}

void query_server_admit(struct query_server *server, struct channel *channel)
{
    static const struct channel_handlers handlers = {on_message, forget, NULL};
    struct caller *caller = allocate(sizeof *caller);
    caller->server = server;
    caller->channel = channel;
    LIST_INSERT_HEAD(&server->callers, caller, link);
    channel_trust(channel, &handlers, caller);
    channel_send(channel, &(struct message){.type = MESSAGE_WELCOME});
    query_server_tick(server);
}

struct query_server *query_server_create(struct router *router)
{
    struct query_server *server = allocate(sizeof *server);
    server->router = router;
    return server;
}

void query_server_destroy(struct query_server *server)
{
    for (struct caller *caller = LIST_FIRST(&server->callers), *next; caller; caller = next) {
        next = LIST_NEXT(caller, link);
        channel_close(caller->channel);
        forget(caller);
    }
    free(server);
}
