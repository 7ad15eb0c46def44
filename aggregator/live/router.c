#include "aggregator/live/router.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/int_map.h"
#include "common/base/memory.h"

enum {
    TELL_MS = 2000,
};

struct line {
    uint64_t stream;
    struct channel *channel; /* or NULL */
    bool has_ended;
};

struct query {
    struct query *next;
    struct message question; /* its first value is the serial number */
    struct int_map awaited;  /* ranks */
    struct answers answers;
    int64_t deadline;
    query_done *done;
    void *context;
};

struct router {
    struct int_map lines;
    uint32_t rank_count;
    struct query *queries;
    int64_t last_serial;
};

struct router *router_create(void)
{
    return allocate(sizeof(struct router));
}

static void remove_query(struct query **link)
{
    struct query *query = *link;
    *link = query->next;
    int_map_clear(&query->awaited, NULL);
    answers_release(&query->answers);
    free((char *)query->question.payload.data);
    free(query);
}

void router_destroy(struct router *router)
{
    while (router->queries)
        remove_query(&router->queries);
    int_map_clear(&router->lines, free);
    free(router);
}

void router_cancel(struct router *router, const void *context)
{
    for (struct query **link = &router->queries; *link;)
        if ((*link)->context == context)
            remove_query(link);
        else
            link = &(*link)->next;
}

void router_tick(struct router *router)
{
    int64_t now = monotonic_ns();
    for (struct query **link = &router->queries; *link;) {
        if ((*link)->awaited.count && now < (*link)->deadline) {
            link = &(*link)->next;
            continue;
        }
        struct query ended = **link;
        (*link)->answers = (struct answers){0};
        remove_query(link);
        if (ended.done)
            ended.done(ended.context, ended.answers);
        else
            answers_release(&ended.answers);
        link = &router->queries; /* the call may have changed the list */
    }
}

bool router_send(struct router *router, uint32_t rank, const struct message *message)
{
    const struct line *line = int_map_get(&router->lines, rank);
    if (!line || !line->channel || line->has_ended)
        return false;
    channel_send(line->channel, message);
    return true;
}

void router_join(struct router *router, const struct peer_identity *peer, struct channel *channel)
{
    struct line *line = int_map_get(&router->lines, peer->rank);
    if (line && line->stream != peer->stream)
        return;
    bool is_new = !line;
    if (is_new)
        int_map_put(&router->lines, peer->rank, line = allocate(sizeof *line));
    line->stream = peer->stream;
    line->channel = channel;
    uint32_t count = peer->ranks > peer->rank ? peer->ranks : peer->rank + 1;
    if (router->rank_count < count)
        router->rank_count = count;
    /* One that comes back may have had the question, and a signal must not be sent twice. */
    for (struct query *query = router->queries; query; query = query->next)
        if (is_new && int_map_get(&query->awaited, peer->rank))
            router_send(router, peer->rank, &query->question);
}

bool router_has_line(const struct router *router, uint32_t rank, const struct channel *channel)
{
    const struct line *line = int_map_get(&router->lines, rank);
    return line && line->channel == channel;
}

void router_hang_up(struct router *router, uint32_t rank)
{
    struct line *line = int_map_get(&router->lines, rank);
    line->channel = NULL;
}

void router_end_rank(struct router *router, uint32_t rank)
{
    struct line *line = int_map_get(&router->lines, rank);
    line->has_ended = true;
    for (struct query *query = router->queries; query; query = query->next)
        if (int_map_remove(&query->awaited, rank))
            answers_add(&query->answers, rank, true, (struct text){0});
    router_tick(router);
}

void router_take_answer(struct router *router, uint32_t rank, const struct message *answer)
{
    for (struct query *query = router->queries; query; query = query->next)
        if (query->question.values[0] == answer->values[0] && int_map_remove(&query->awaited, rank))
            answers_add(&query->answers, rank, false, answer->payload);
    router_tick(router);
}

uint32_t router_rank_count(const struct router *router)
{
    return router->rank_count;
}

uint32_t router_joined_count(const struct router *router)
{
    return router->lines.count;
}

struct rank_set router_all_ranks(const struct router *router)
{
    struct rank_set ranks = {0};
    if (router->rank_count)
        rank_set_add_range(&ranks, 0, router->rank_count - 1);
    return ranks;
}

static void ask_rank(struct router *router, struct query *query, uint32_t rank)
{
    const struct line *line = int_map_get(&router->lines, rank);
    if (line && line->has_ended) {
        answers_add(&query->answers, rank, true, (struct text){0});
        return;
    }
    int_map_put(&query->awaited, rank, query);
    router_send(router, rank, &query->question);
}

void router_ask(struct router *router, const struct question *question,
                const struct rank_set *ranks, int64_t timeout_ms, query_done *done, void *context)
{
    struct query *query = allocate(sizeof *query);
    *query = (struct query){
        .next = router->queries,
        .question = {MESSAGE_QUESTION,
                     {++router->last_serial, question->kind, question->argument},
                     text_of(question->text ? copy_string(question->text) : NULL)},
        .deadline = monotonic_ns() + timeout_ms * MILLISECOND_NS,
        .done = done,
        .context = context,
    };
    router->queries = query;
    for (size_t i = 0; i < ranks->range_count; i++)
        for (uint32_t rank = ranks->ranges[i].first;
             rank <= ranks->ranges[i].last && rank < router->rank_count; rank++)
            ask_rank(router, query, rank);
}

void router_tell(struct router *router, uint32_t rank, const char *lines, query_done *done,
                 void *context)
{
    char *fitting = copy_bytes(lines, strnlen(lines, MESSAGE_PAYLOAD_MAX));
    router_ask(router, &(struct question){QUESTION_TELL, 0, fitting},
               &(struct rank_set){1, &(struct rank_range){rank, rank}}, TELL_MS, done, context);
    free(fitting);
}
