#include "aggregator/live/services.h"

#include <stdlib.h>

#include "aggregator/live/crash_collector.h"
#include "aggregator/live/farewell.h"
#include "aggregator/live/hang_watch.h"
#include "aggregator/live/query_server.h"
#include "common/base/memory.h"

struct services {
    struct router *router;
    struct query_server *server;
    struct crash_collector *collector;
    struct hang_watch hang_watch;
    struct farewell farewell;
};

struct services *services_create(uv_loop_t *loop, const char *run_directory, const struct job *job,
                                 const struct watch_settings *settings)
{
    struct services *services = allocate(sizeof *services);
    services->router = router_create();
    services->server = query_server_create(services->router);
    services->collector = crash_collector_create(services->router, run_directory, job, settings);
    services->hang_watch =
        (struct hang_watch){loop, services->router, run_directory,
                            .timeout_s = settings->hang_timeout_s, .kills = settings->hang_kills};
    services->farewell.router = services->router;
    return services;
}

void services_destroy(struct services *services)
{
    hang_watch_release(&services->hang_watch);
    rank_set_release(&services->farewell.waiting);
    crash_collector_destroy(services->collector);
    query_server_destroy(services->server);
    router_destroy(services->router);
    free(services);
}

void services_tick(struct services *services)
{
    router_tick(services->router);
    query_server_tick(services->server);
    crash_collector_tick(services->collector);
    hang_watch_tick(&services->hang_watch, crash_collector_is_holding(services->collector));
}

void services_admit_query_client(struct services *services, struct channel *channel)
{
    query_server_admit(services->server, channel);
}

void services_join(struct services *services, const struct peer_identity *peer,
                   struct channel *channel)
{
    router_join(services->router, peer, channel);
    crash_collector_note_join(services->collector, peer->rank);
}

void services_hear(struct services *services, uint32_t rank, const struct channel *channel,
                   const struct message *message)
{
    if (!router_has_line(services->router, rank, channel))
        return;
    if (message->type == MESSAGE_ANSWER)
        router_take_answer(services->router, rank, message);
    if (message->type == MESSAGE_FAILED)
        crash_collector_note_failure(services->collector, rank, message);
    if (message->type == MESSAGE_PROGRESS)
        hang_watch_hear(&services->hang_watch, message);
    if (message->type == MESSAGE_LEAVING)
        farewell_hear(&services->farewell, rank);
    if (message->type == MESSAGE_RANK_ENDED) {
        router_end_rank(services->router, rank);
        crash_collector_note_end(services->collector, rank);
    }
}

void services_leave(struct services *services, uint32_t rank, const struct channel *channel)
{
    if (router_has_line(services->router, rank, channel))
        router_hang_up(services->router, rank);
}
