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

struct world {
    uint32_t size, joined, running;
};

struct router {
    struct int_map lines;
    struct world *worlds; /* by number */
    size_t world_count;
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
    free(router->worlds);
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

void router_send_to_all(struct router *router, const struct message *message)
{
    INT_MAP_FOR_EACH (struct line, line, &router->lines)
        if (line->channel && !line->has_ended)
            channel_send(line->channel, message);
}

static void count_join(struct router *router, const struct peer_identity *peer, bool is_new)
{
    while (router->world_count <= world_of(peer->rank))
        ARRAY_APPEND(router->worlds, router->world_count, (struct world){0});
    struct world *world = &router->worlds[world_of(peer->rank)];
    uint32_t number = rank_in_world(peer->rank);
    uint32_t size = peer->ranks > number ? peer->ranks : number + 1;
    world->size = size > world->size ? size : world->size;
    world->joined += is_new;
    world->running++;
}

void router_join(struct router *router, const struct peer_identity *peer, struct channel *channel)
{
    struct line *line = int_map_get(&router->lines, peer->rank);
    if (line && line->stream != peer->stream)
        return;
    bool is_new = !line;
    if (is_new)
        int_map_put(&router->lines, peer->rank, line = allocate(sizeof *line));
    if (!line->channel && !line->has_ended)
        count_join(router, peer, is_new);
    line->stream = peer->stream;
    line->channel = channel;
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
    router->worlds[world_of(rank)].running -= !line->has_ended;
    line->channel = NULL;
}

void router_end_rank(struct router *router, uint32_t rank)
{
    struct line *line = int_map_get(&router->lines, rank);
    router->worlds[world_of(rank)].running -= !line->has_ended;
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

static bool is_listed(const struct router *router, size_t world)
{
    return world ? router->worlds[world].running : router->worlds[world].size;
}

bool router_has_ranks(const struct router *router)
{
    for (size_t i = 0; i < router->world_count; i++)
        if (is_listed(router, i))
            return true;
    return false;
}

bool router_have_all_joined(const struct router *router)
{
    for (size_t i = 0; i < router->world_count; i++)
        if (is_listed(router, i) && router->worlds[i].joined < router->worlds[i].size)
            return false;
    return true;
}

struct rank_set router_all_ranks(const struct router *router)
{
    struct rank_set ranks = {0};
    for (size_t i = 0; i < router->world_count; i++)
        if (is_listed(router, i))
            rank_set_add_range(&ranks, rank_id(i, 0), rank_id(i, router->worlds[i].size - 1));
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
    struct rank_set all = router_all_ranks(router), others = rank_set_without(&all, ranks);
    struct rank_set asked = rank_set_without(&all, &others);
    for (size_t i = 0; i < asked.range_count; i++)
        for (uint64_t rank = asked.ranges[i].first; rank <= asked.ranges[i].last; rank++)
            ask_rank(router, query, rank);
    rank_set_release(&asked);
    rank_set_release(&others);
    rank_set_release(&all);
}

void router_tell(struct router *router, uint32_t rank, const char *lines, query_done *done,
                 void *context)
{
    char *fitting = copy_bytes(lines, strnlen(lines, MESSAGE_PAYLOAD_MAX));
    router_ask(router, &(struct question){QUESTION_TELL, 0, fitting},
               &(struct rank_set){1, &(struct rank_range){rank, rank}}, TELL_MS, done, context);
    free(fitting);
}
