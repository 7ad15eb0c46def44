#include "reports/live/services.h"

#include <stdlib.h>

#include "common/memory.h"
#include "reports/crash/inquest.h"
#include "reports/live/desk.h"
#include "reports/live/hang_watch.h"

struct services {
    struct switchboard *switchboard;
    struct desk *desk;
    struct inquest *inquest;
    struct hang_watch hang_watch;
};

struct services *services_create(const char *run_directory, const struct job *job,
                                 const struct watch_settings *settings)
{
    struct services *services = allocate(sizeof *services);
    services->switchboard = switchboard_create();
    services->desk = desk_create(services->switchboard);
    services->inquest = inquest_create(services->switchboard, run_directory, job, settings);
    services->hang_watch = (struct hang_watch){.switchboard = services->switchboard,
                                               .run_directory = run_directory,
                                               .timeout_s = settings->hang_timeout_s};
    return services;
}

void services_destroy(struct services *services)
{
    inquest_destroy(services->inquest);
    desk_destroy(services->desk);
    switchboard_destroy(services->switchboard);
    free(services);
}

void services_tick(struct services *services)
{
    switchboard_tick(services->switchboard);
    desk_tick(services->desk);
    inquest_tick(services->inquest);
    hang_watch_tick(&services->hang_watch, inquest_is_holding(services->inquest));
}

void services_admit_inquirer(struct services *services, struct channel *channel)
{
    desk_admit(services->desk, channel);
}

void services_join(struct services *services, const struct peer_identity *peer,
                   struct channel *channel)
{
    switchboard_join(services->switchboard, peer, channel);
    inquest_note_join(services->inquest, peer->rank);
}

void services_hear(struct services *services, uint32_t rank, const struct channel *channel,
                   const struct message *message)
{
    if (!switchboard_has_line(services->switchboard, rank, channel))
        return;
    if (message->type == MESSAGE_ANSWER)
        switchboard_take_answer(services->switchboard, rank, message);
    if (message->type == MESSAGE_FAILED)
        inquest_note_failure(services->inquest, rank, message);
    if (message->type == MESSAGE_RANK_ENDED) {
        switchboard_end_rank(services->switchboard, rank);
        inquest_note_end(services->inquest, rank);
    }
}

void services_see_frame(struct services *services, const struct frame_header *header)
{
    hang_watch_see_frame(&services->hang_watch, header);
}

void services_leave(struct services *services, uint32_t rank, const struct channel *channel)
{
    if (switchboard_has_line(services->switchboard, rank, channel))
        switchboard_hang_up(services->switchboard, rank);
}
