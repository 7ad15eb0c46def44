#include "reports/live/services.h"

#include <stdlib.h>

#include "common/memory.h"
#include "reports/live/desk.h"

struct services {
    struct switchboard *switchboard;
    struct desk *desk;
};

struct services *services_create(void)
{
    struct services *services = allocate(sizeof *services);
    services->switchboard = switchboard_create();
    services->desk = desk_create(services->switchboard);
    return services;
}

void services_destroy(struct services *services)
{
    desk_destroy(services->desk);
    switchboard_destroy(services->switchboard);
    free(services);
}

void services_tick(struct services *services)
{
    switchboard_tick(services->switchboard);
    desk_tick(services->desk);
}

void services_admit_inquirer(struct services *services, struct channel *channel)
{
    desk_admit(services->desk, channel);
}

void services_join(struct services *services, const struct peer_identity *peer,
                   struct channel *channel)
{
    switchboard_join(services->switchboard, peer, channel);
}

void services_hear(struct services *services, uint32_t rank, const struct channel *channel,
                   const struct message *message)
{
    if (!switchboard_has_line(services->switchboard, rank, channel))
        return;
    if (message->type == MESSAGE_ANSWER)
        switchboard_take_answer(services->switchboard, rank, message);
    else if (message->type == MESSAGE_RANK_ENDED)
        switchboard_end_rank(services->switchboard, rank);
}

void services_leave(struct services *services, uint32_t rank, const struct channel *channel)
{
    if (switchboard_has_line(services->switchboard, rank, channel))
        switchboard_hang_up(services->switchboard, rank);
}
