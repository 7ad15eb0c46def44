#include "reports/live/switchboard.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/int_map.h"
#include "common/memory.h"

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

struct switchboard {
    struct int_map lines;
    uint32_t rank_count;
    struct inquiry *inquiries;
    int64_t last_serial;
};

struct switchboard *switchboard_create(void)
{
    return allocate(sizeof(struct switchboard));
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

void switchboard_destroy(struct switchboard *switchboard)
{
    while (switchboard->inquiries)
        remove_inquiry(&switchboard->inquiries);
    int_map_clear(&switchboard->lines, free);
    free(switchboard);
}

void switchboard_cancel(struct switchboard *switchboard, const void *context)
{
    for (struct inquiry **link = &switchboard->inquiries; *link;)
        if ((*link)->context == context)
            remove_inquiry(link);
        else
            link = &(*link)->next;
}

void switchboard_tick(struct switchboard *switchboard)
{
    int64_t now = monotonic_ns();
    for (struct inquiry **link = &switchboard->inquiries; *link;) {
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
        link = &switchboard->inquiries; /* the call may have changed the list */
    }
}

bool switchboard_send(struct switchboard *switchboard, uint32_t rank, const struct message *message)
{
    const struct line *line = int_map_get(&switchboard->lines, rank);
    if (!line || !line->channel || line->has_ended)
        return false;
    channel_send(line->channel, message);
    return true;
}

void switchboard_join(struct switchboard *switchboard, const struct peer_identity *peer,
                      struct channel *channel)
{
    struct line *line = int_map_get(&switchboard->lines, peer->rank);
    if (line && line->stream != peer->stream)
        return;
    bool is_new = !line;
    if (is_new)
        int_map_put(&switchboard->lines, peer->rank, line = allocate(sizeof *line));
    line->stream = peer->stream;
    line->channel = channel;
    uint32_t count = peer->ranks > peer->rank ? peer->ranks : peer->rank + 1;
    if (switchboard->rank_count < count)
        switchboard->rank_count = count;
    /* One that comes back may have had the question, and a signal must not be sent twice. */
    for (struct inquiry *inquiry = switchboard->inquiries; inquiry; inquiry = inquiry->next)
        if (is_new && int_map_get(&inquiry->awaited, peer->rank))
            switchboard_send(switchboard, peer->rank, &inquiry->question);
}

bool switchboard_has_line(const struct switchboard *switchboard, uint32_t rank,
                          const struct channel *channel)
{
    const struct line *line = int_map_get(&switchboard->lines, rank);
    return line && line->channel == channel;
}

void switchboard_hang_up(struct switchboard *switchboard, uint32_t rank)
{
    struct line *line = int_map_get(&switchboard->lines, rank);
    line->channel = NULL;
}

void switchboard_end_rank(struct switchboard *switchboard, uint32_t rank)
{
    struct line *line = int_map_get(&switchboard->lines, rank);
    line->has_ended = true;
    for (struct inquiry *inquiry = switchboard->inquiries; inquiry; inquiry = inquiry->next)
        if (int_map_remove(&inquiry->awaited, rank))
            answers_add(&inquiry->answers, rank, true, (struct text){0});
    switchboard_tick(switchboard);
}

void switchboard_take_answer(struct switchboard *switchboard, uint32_t rank,
                             const struct message *answer)
{
    for (struct inquiry *inquiry = switchboard->inquiries; inquiry; inquiry = inquiry->next)
        if (inquiry->question.values[0] == answer->values[0] &&
            int_map_remove(&inquiry->awaited, rank))
            answers_add(&inquiry->answers, rank, false, answer->payload);
    switchboard_tick(switchboard);
}

uint32_t switchboard_rank_count(const struct switchboard *switchboard)
{
    return switchboard->rank_count;
}

uint32_t switchboard_joined_count(const struct switchboard *switchboard)
{
    return switchboard->lines.count;
}

struct rank_set switchboard_all_ranks(const struct switchboard *switchboard)
{
    struct rank_set ranks = {0};
    if (switchboard->rank_count)
        rank_set_add_range(&ranks, 0, switchboard->rank_count - 1);
    return ranks;
}

static void ask_rank(struct switchboard *switchboard, struct inquiry *inquiry, uint32_t rank)
{
    const struct line *line = int_map_get(&switchboard->lines, rank);
    if (line && line->has_ended) {
        answers_add(&inquiry->answers, rank, true, (struct text){0});
        return;
    }
    int_map_put(&inquiry->awaited, rank, inquiry);
    switchboard_send(switchboard, rank, &inquiry->question);
}

void switchboard_ask(struct switchboard *switchboard, const struct question *question,
                     const struct rank_set *ranks, int64_t timeout_ms, inquiry_done *done,
                     void *context)
{
    struct inquiry *inquiry = allocate(sizeof *inquiry);
    *inquiry = (struct inquiry){
        .next = switchboard->inquiries,
        .question = {MESSAGE_QUESTION,
                     {++switchboard->last_serial, question->kind, question->argument},
                     text_of(question->text ? copy_string(question->text) : NULL)},
        .deadline = monotonic_ns() + timeout_ms * MILLISECOND_NS,
        .done = done,
        .context = context,
    };
    switchboard->inquiries = inquiry;
    for (size_t i = 0; i < ranks->range_count; i++)
        for (uint32_t rank = ranks->ranges[i].first;
             rank <= ranks->ranges[i].last && rank < switchboard->rank_count; rank++)
            ask_rank(switchboard, inquiry, rank);
}

void switchboard_tell(struct switchboard *switchboard, uint32_t rank, const char *lines,
                      inquiry_done *done, void *context)
{
    char *fitting = copy_bytes(lines, strnlen(lines, MESSAGE_PAYLOAD_MAX));
    switchboard_ask(switchboard, &(struct question){QUESTION_TELL, 0, fitting},
                    &(struct rank_set){1, &(struct rank_range){rank, rank}}, TELL_MS, done,
                    context);
    free(fitting);
}
