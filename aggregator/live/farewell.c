#include "aggregator/live/farewell.h"

enum {
    ANSWER_MS = 2000
};

static void let_go(struct farewell *farewell)
{
    const struct rank_set *waiting = &farewell->waiting;
    for (size_t i = 0; i < waiting->range_count; i++)
        for (uint64_t rank = waiting->ranges[i].first; rank <= waiting->ranges[i].last; rank++)
            router_send(farewell->router, rank, &(struct message){.type = MESSAGE_HOLD});
    rank_set_release(&farewell->waiting);
}

static void on_looks(void *context, struct answers answers)
{
    struct farewell *farewell = context;
    answers_release(&answers);
    farewell->is_over = true;
    let_go(farewell);
}

void farewell_hear(struct farewell *farewell, uint32_t rank)
{
    rank_set_add(&farewell->waiting, rank);
    if (farewell->is_over)
        let_go(farewell);
    if (farewell->has_asked)
        return;
    farewell->has_asked = true;
    struct rank_set all = router_all_ranks(farewell->router);
    router_ask(farewell->router, &(struct question){.kind = QUESTION_LOOK}, &all, ANSWER_MS,
               on_looks, farewell);
    rank_set_release(&all);
}
