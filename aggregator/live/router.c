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

struct inquiry {
    struct inquiry *next;
    struct message question; /* its first value is the serial number */
    struct int_map awaited;  /* ranks */
    struct answers answers;
    int64_t deadline;
    inquiry_done *done;
    void *context;
};

struct router {
    struct int_map lines;
    uint32_t rank_count;
    struct inquiry *inquiries;
    int64_t last_serial;
};

struct router *router_create(void)
{
    return allocate(sizeof(struct router));
}

static void remove_inquiry(struct inquiry **link)
{
    struct inquiry *inquiry = *link;
    *link = inquiry->next;
    int_map_clear(&inquiry->awaited, NULL);
    answers_release(&inquiry->answers);
    free((char *)inquiry->question.payload.data);
    free(inquiry);
}

void router_destroy(struct router *router)
{
    while (router->inquiries)
        remove_inquiry(&router->inquiries);
    int_map_clear(&router->lines, free);
    free(router);
}

void router_cancel(struct router *router, const void *context)
{
    for (struct inquiry **link = &router->inquiries; *link;)
        if ((*link)->context == context)
            remove_inquiry(link);
        else
            link = &(*link)->next;
}

void router_tick(struct router *router)
{
    int64_t now = monotonic_ns();
    for (struct inquiry **link = &router->inquiries; *link;) {
        if ((*link)->awaited.count && now < (*link)->deadline) {
            link = &(*link)->next;
            continue;
        }
        struct inquiry ended = **link;
        (*link)->answers = (struct answers){0};
        remove_inquiry(link);
        if (ended.done)
            ended.done(ended.context, ended.answers);
        else
            answers_release(&ended.answers);
        link = &router->inquiries; /* the call may have changed the list */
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
    for (struct inquiry *inquiry = router->inquiries; inquiry; inquiry = inquiry->next)
        if (is_new && int_map_get(&inquiry->awaited, peer->rank))
            router_send(router, peer->rank, &inquiry->question);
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
    for (struct inquiry *inquiry = router->inquiries; inquiry; inquiry = inquiry->next)
        if (int_map_remove(&inquiry->awaited, rank))
            answers_add(&inquiry->answers, rank, true, (struct text){0});
    router_tick(router);
}

void router_take_answer(struct router *router, uint32_t rank, const struct message *answer)
{
    for (struct inquiry *inquiry = router->inquiries; inquiry; inquiry = inquiry->next)
        if (inquiry->question.values[0] == answer->values[0] &&
            int_map_remove(&inquiry->awaited, rank))
            answers_add(&inquiry->answers, rank, false, answer->payload);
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

static void ask_rank(struct router *router, struct inquiry *inquiry, uint32_t rank)
{
    const struct line *line = int_map_get(&router->lines, rank);
    if (line && line->has_ended) {
        answers_add(&inquiry->answers, rank, true, (struct text){0});
        return;
    }
    int_map_put(&inquiry->awaited, rank, inquiry);
    router_send(router, rank, &inquiry->question);
}

void router_ask(struct router *router, const struct question *question,
                const struct rank_set *ranks, int64_t timeout_ms, inquiry_done *done, void *context)
{
    struct inquiry *inquiry = allocate(sizeof *inquiry);
    *inquiry = (struct inquiry){
        .next = router->inquiries,
        .question = {MESSAGE_QUESTION,
                     {++router->last_serial, question->kind, question->argument},
                     text_of(question->text ? copy_string(question->text) : NULL)},
        .deadline = monotonic_ns() + timeout_ms * MILLISECOND_NS,
        .done = done,
        .context = context,
    };
    router->inquiries = inquiry;
    for (size_t i = 0; i < ranks->range_count; i++)
        for (uint32_t rank = ranks->ranges[i].first;
             rank <= ranks->ranges[i].last && rank < router->rank_count; rank++)
            ask_rank(router, inquiry, rank);
}

void router_tell(struct router *router, uint32_t rank, const char *lines, inquiry_done *done,
                 void *context)
{
    char *fitting = copy_bytes(lines, strnlen(lines, MESSAGE_PAYLOAD_MAX));
    router_ask(router, &(struct question){QUESTION_TELL, 0, fitting},
               &(struct rank_set){1, &(struct rank_range){rank, rank}}, TELL_MS, done, context);
    free(fitting);
}
