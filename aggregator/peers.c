#include "aggregator/peers.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "aggregator/clock_survey.h"
#include "aggregator/store.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/rank_id.h"

enum {
    /* The launcher may have to hear of rank 0's end before the other ranks can end. */
    RANK_0_WAIT_MS = 10000,
    PONG_SECONDS = 2,
};

struct peer {
    LIST_ENTRY(peer) link;
    struct peers *peers;
    struct channel *channel;
    struct peer_identity identity; /* its rank is an id */
    struct depositor depositor;
    struct surveyed_host *host; /* NULL on our own */
    int64_t ping_sent;          /* 0 unless a pong is owed */
    bool ping_abandoned;
    bool ended, lingers;
    bool waiting; /* it waits for MESSAGE_RELEASE */
    uint64_t waits_until;
};

struct peers {
    uv_loop_t *loop;
    struct rank_registry *registry;
    struct services *services;
    bool last_rank_waits;
    void (*on_change)(void *);
    void *context;
    struct store *store;
    struct clock_survey *survey;
    LIST_HEAD(, peer) all;
    bool storing;
    int wait_status;
};

static void tell(struct peer *peer, enum message_type type)
{
    channel_send(peer->channel, &(struct message){.type = type});
}

static bool in_burst(const struct peer *peer)
{
    return peer->ping_sent && !peer->ping_abandoned;
}

static void release_if_due(struct peer *peer)
{
    /* Once the job is over, the wait is for the run to be finished, however long that takes. */
    bool due = peer->peers->storing ? uv_now(peer->peers->loop) >= peer->waits_until
                                    : peer->waits_until == 0;
    if (peer->waiting && due && !in_burst(peer)) {
        peer->waiting = false;
        tell(peer, MESSAGE_RELEASE);
    }
}

static void ping(struct peer *peer)
{
    peer->ping_abandoned = false;
    peer->ping_sent = monotonic_ns();
    tell(peer, MESSAGE_PING);
}

static void survey_if_due(struct peer *peer, bool leaving)
{
    if (peer->host && !peer->ping_sent && surveyed_host_begin(peer->host, monotonic_ns(), leaving))
        ping(peer);
}

/* Lets another of the host's connections serve. */
static void abandon_burst(struct peer *peer)
{
    if (in_burst(peer))
        surveyed_host_end(peer->host);
    peer->ping_abandoned = true;
}

static bool on_pong(struct peer *peer, const struct message *pong)
{
    int64_t received = monotonic_ns(), sent = peer->ping_sent;
    if (!sent || pong->values[0] < 0)
        return false;
    peer->ping_sent = 0;
    if (!peer->ping_abandoned &&
        surveyed_host_measure(peer->host, sent, pong->values[0], received, pong->values[1]))
        ping(peer);
    release_if_due(peer);
    if (peer->ended && !peer->ping_sent)
        peer->peers->on_change(peer->peers->context);
    return true;
}

static bool on_frame(struct peer *peer, const struct message *message)
{
    struct frame_header header;
    if (frame_check(message->payload.data, message->payload.size, &header) != FRAME_INTACT ||
        header.size != message->payload.size || header.stream != peer->identity.stream ||
        header.rank != rank_in_world(peer->identity.rank))
        return false;

    store_deposit(peer->peers->store, &peer->depositor, message->payload, message->values[0]);
    return true;
}

static uint64_t wait_limit(const struct peer *peer, int wait_status)
{
    const struct peers *peers = peer->peers;
    /* While a rank waits its tracer serves nobody, so what it left behind stands still. */
    if (peers->last_rank_waits && registry_is_complete(peers->registry) &&
        !(peer->lingers && wait_status))
        return UINT64_MAX;
    if (peer->identity.rank == 0 && wait_status == 0 && !peer->lingers)
        return uv_now(peers->loop) + RANK_0_WAIT_MS;
    return 0;
}

static bool pass_on(struct peer *peer, const struct message *message)
{
    services_hear(peer->peers->services, peer->identity.rank, peer->channel, message);
    return true;
}

static bool on_rank_ended(struct peer *peer, const struct message *message)
{
    struct peers *peers = peer->peers;
    int wait_status = message->values[0];
    if (peer->identity.role == PEER_HELPER) {
        tell(peer, MESSAGE_RELEASE);
        return true;
    }
    if (peer->ended)
        return false;
    peer->ended = peer->waiting = true;
    peer->lingers = !message->values[1];
    if (peer->identity.rank == 0 && peers->wait_status == WAIT_STATUS_UNKNOWN)
        peers->wait_status = wait_status;
    registry_end_rank(peers->registry, peer->identity.rank, wait_status, peer->lingers);
    pass_on(peer, message);

    survey_if_due(peer, true);
    peer->waits_until = wait_limit(peer, wait_status);
    if (peer->waits_until)
        tell(peer, MESSAGE_WAIT);
    release_if_due(peer);
    peers->on_change(peers->context);
    return true;
}

static bool on_message(void *context, const struct message *message)
{
    static bool (*const by_type[MESSAGE_TYPES])(struct peer *, const struct message *) = {
        [MESSAGE_FRAME] = on_frame,           [MESSAGE_PONG] = on_pong,
        [MESSAGE_RANK_ENDED] = on_rank_ended, [MESSAGE_ANSWER] = pass_on,
        [MESSAGE_FAILED] = pass_on,           [MESSAGE_LEAVING] = pass_on,
        [MESSAGE_PROGRESS] = pass_on,
    };
    struct peer *peer = context;
    return peer->identity.role != PEER_SETTLER && by_type[message->type] &&
           by_type[message->type](peer, message);
}

static void on_end(void *context)
{
    struct peer *peer = context;
    struct peers *peers = peer->peers;
    store_forget(&peer->depositor);
    services_leave(peers->services, peer->identity.rank, peer->channel);
    abandon_burst(peer);
    registry_leave(peers->registry, peer->ended, peer->lingers);
    LIST_REMOVE(peer, link);
    free(peer);
    peers->on_change(peers->context);
}

bool peers_admit(void *context, struct channel *channel, const struct peer_identity *claimed)
{
    static const struct channel_handlers handlers = {on_message, on_end, NULL};
    struct peers *peers = context;
    struct peer_identity numbered = *claimed, *identity = &numbered;
    numbered.rank = registry_id_of(peers->registry, claimed);
    if (identity->role == PEER_QUERY_CLIENT) {
        services_admit_query_client(peers->services, channel);
        return true;
    }
    if (identity->role != PEER_SETTLER && !registry_join(peers->registry, identity))
        return false;
    struct peer *peer = allocate(sizeof *peer);
    peer->peers = peers;
    peer->channel = peer->depositor.channel = channel;
    peer->identity = *identity;
    LIST_INSERT_HEAD(&peers->all, peer, link);
    channel_trust(channel, &handlers, peer);
    tell(peer, MESSAGE_WELCOME);

    if (identity->role == PEER_SETTLER) {
        peer->ended = peer->waiting = peers->registry->declared_over = true;
        peer->waits_until = UINT64_MAX;
    } else if (identity->role == PEER_HELPER) {
        peer->ended = peer->lingers = true;
    } else {
        peer->host = clock_survey_host(peers->survey, identity->host);
        survey_if_due(peer, false);
        services_join(peers->services, identity, channel);
    }
    peers->on_change(peers->context);
    return true;
}

void peers_tick(struct peers *peers)
{
    int64_t now = monotonic_ns();
    struct peer *peer;
    LIST_FOREACH(peer, &peers->all, link)
    {
        if (in_burst(peer) && now - peer->ping_sent > PONG_SECONDS * SECOND_NS)
            abandon_burst(peer);
        release_if_due(peer);
        if (peer->waiting && peer->waits_until)
            tell(peer, MESSAGE_WAIT);
        if (!peer->ended)
            survey_if_due(peer, false);
    }
    if (peers->storing)
        clock_survey_save(peers->survey);
}

struct peers *peers_create(uv_loop_t *loop, const char *run_directory,
                           struct rank_registry *registry, struct services *services,
                           bool last_rank_waits, void (*on_change)(void *), void *context,
                           struct error *error)
{
    struct store *store = store_create(loop, run_directory, error);
    if (!store)
        return NULL;
    char host[HOST_NAME_SIZE] = "";
    gethostname(host, sizeof host);
    struct peers *peers = allocate(sizeof *peers);
    *peers = (struct peers){
        .loop = loop,
        .registry = registry,
        .services = services,
        .last_rank_waits = last_rank_waits,
        .on_change = on_change,
        .context = context,
        .store = store,
        .survey = clock_survey_create(run_directory, host),
        .storing = true,
        .wait_status = WAIT_STATUS_UNKNOWN,
    };
    return peers;
}

int peers_wait_status(const struct peers *peers)
{
    return peers->wait_status;
}

bool peers_are_measuring(const struct peers *peers)
{
    const struct peer *peer;
    LIST_FOREACH(peer, &peers->all, link)
    if (in_burst(peer))
        return true;
    return false;
}

void peers_stop_storing(struct peers *peers)
{
    struct peer *peer;
    LIST_FOREACH(peer, &peers->all, link)
    abandon_burst(peer);
    clock_survey_save(peers->survey);
    store_seal(peers->store);
    peers->storing = false;
}

void peers_dismiss(struct peers *peers, const char *closing_words)
{
    for (struct peer *peer = LIST_FIRST(&peers->all), *next; peer; peer = next) {
        next = LIST_NEXT(peer, link);
        struct message release = {.type = MESSAGE_RELEASE};
        if (peer->waiting && peer->waits_until && peer->identity.role != PEER_SETTLER) {
            release.payload = text_of(closing_words);
            closing_words = NULL;
        }
        if (peer->waiting)
            channel_send(peer->channel, &release);
        channel_close(peer->channel);
        free(peer);
    }
    store_destroy(peers->store);
    clock_survey_destroy(peers->survey);
    free(peers);
}
