/* A thread's asynchronous requests. */
#include <errno.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "replay/player/engine.h"
#include "replay/player/player.h"

struct ticket {
    enum action action;
    const char *path;
    int64_t expected;
    struct iovec piece, *pieces; /* the second only for a very large request */
};

struct queue {
    const struct engine *engine;
    void *state;
    uint32_t depth, under_way;
    struct ticket *tickets;
    uint32_t *free_tags; /* those from `under_way` on */
};

static struct queue *create_queue(struct player *player, const struct step *step)
{
    uint32_t depth = player->company->plan->tracks[player->track].depth;
    struct queue queue = {step->flags & REQUEST_USES_URING ? &uring_engine : &aio_engine,
                          .depth = depth, .tickets = allocate(depth * sizeof(struct ticket)),
                          .free_tags = allocate(depth * sizeof(uint32_t))};
    queue.state = queue.engine->create(depth);
    if (!queue.state && queue.engine == &uring_engine) {
        player_note_difference(player, "use io_uring, for which libaio stood in, on",
                               player->slots[step->slot].path, -errno, 0);
        queue.state = (queue.engine = &aio_engine)->create(depth);
    }
    if (!queue.state)
        player_fail(player, "set up asynchronous requests (see fs.aio-max-nr) for",
                    player->slots[step->slot].path, errno);
    for (uint32_t tag = 0; tag < depth; tag++)
        queue.free_tags[tag] = tag;
    return copy_bytes(&queue, sizeof queue);
}

static void complete(void *context, uint32_t tag, int64_t result)
{
    struct player *player = context;
    struct queue *queue = player->queue;
    struct ticket *ticket = &queue->tickets[tag];
    if (ticket->action < DO_SYNC)
        check_transfer(player, ticket->action == DO_WRITE, ticket->path, result, ticket->expected);
    else if (result < 0)
        player_fail(player, "sync", ticket->path, (int)-result);
    free(ticket->pieces);
    queue->free_tags[--queue->under_way] = tag;
}

void queue_reap(struct player *player, uint32_t left)
{
    struct queue *queue = player->queue;
    while (queue && queue->under_way > left)
        if (queue->engine->reap(queue->state, queue->under_way - left, complete, player) < 0)
            player_fail(player, "wait for requests in", NULL, errno);
}

static bool batch_goes_on(const struct player *player)
{
    struct step_reader ahead = player->reader;
    const struct step *next = step_reader_next(&ahead);
    return next && next->action == DO_SUBMIT && next->flags & REQUEST_JOINS_BATCH;
}

void queue_submit(struct player *player, const struct step *step)
{
    if (!player->queue)
        player->queue = create_queue(player, step);
    struct queue *queue = player->queue;
    queue_reap(player, queue->depth - 1);
    const struct slot *slot = &player->slots[step->slot];
    uint32_t tag = queue->free_tags[queue->under_way++];
    struct ticket *ticket = &queue->tickets[tag];
    *ticket = (struct ticket){
        step->mode, slot->path, step->expected,
        .pieces = step->size > PIECE_SIZE ? allocate(PIECES_MAX * sizeof *ticket->pieces) : NULL};
    struct iovec *pieces = ticket->pieces ? ticket->pieces : &ticket->piece;
    char *bytes = step->mode == DO_WRITE
                      ? data_to_write(&player->company->data, player->writes++, step->size)
                      : player->sink;
    queue->engine->add(queue->state, &(struct engine_request){step->mode, slot->fd, pieces,
                                                              data_split(bytes, step->size, pieces),
                                                              step->offset, tag});
    if ((queue->under_way == queue->depth || !batch_goes_on(player)) &&
        queue->engine->submit(queue->state) < 0)
        player_fail(player, "submit a request for", slot->path, errno);
}

void queue_destroy(struct queue *queue)
{
    if (!queue)
        return;
    queue->engine->destroy(queue->state);
    free(queue->tickets);
    free(queue->free_tags);
    free(queue);
}
