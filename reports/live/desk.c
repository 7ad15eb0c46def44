#include "reports/live/desk.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/memory.h"

struct caller {
    LIST_ENTRY(caller) link;
    struct desk *desk;
    struct channel *channel;
    bool knows_ranks, is_waiting;
    struct answers answers; /* lent to the channel */
};

struct desk {
    struct switchboard *switchboard;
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
        switchboard_ask(caller->desk->switchboard, &question, &ranks, timeout_ms, on_answers,
                        caller);
    rank_set_release(&ranks);
    free(list);
    return caller->is_waiting;
}

static void forget(void *context)
{
    struct caller *caller = context;
    switchboard_cancel(caller->desk->switchboard, caller);
    answers_release(&caller->answers);
    LIST_REMOVE(caller, link);
    free(caller);
}

void desk_tick(struct desk *desk)
{
    uint32_t count = switchboard_rank_count(desk->switchboard);
    for (struct caller *caller = LIST_FIRST(&desk->callers); caller && count;
         caller = LIST_NEXT(caller, link)) {
        if (!caller->knows_ranks)
            channel_send(caller->channel, &(struct message){MESSAGE_RANKS, {count}, {0}});
        caller->knows_ranks = true;
    }
}

void desk_admit(struct desk *desk, struct channel *channel)
{
    static const struct channel_listener listener = {on_message, forget, NULL};
    struct caller *caller = allocate(sizeof *caller);
    caller->desk = desk;
    caller->channel = channel;
    LIST_INSERT_HEAD(&desk->callers, caller, link);
    channel_trust(channel, &listener, caller);
    channel_send(channel, &(struct message){.type = MESSAGE_WELCOME});
    desk_tick(desk);
}

struct desk *desk_create(struct switchboard *switchboard)
{
    struct desk *desk = allocate(sizeof *desk);
    desk->switchboard = switchboard;
    return desk;
}

void desk_destroy(struct desk *desk)
{
    for (struct caller *caller = LIST_FIRST(&desk->callers), *next; caller; caller = next) {
        next = LIST_NEXT(caller, link);
        channel_close(caller->channel);
        forget(caller);
    }
    free(desk);
}
