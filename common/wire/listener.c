#include "common/wire/listener.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    HANDSHAKE_MS = 3000,
    /* Past this, or half of the descriptors, the oldest goes: strangers cannot keep tracers out. */
    STRANGERS_MAX = 8192,
    LISTEN_BACKLOG = 65535,
};

struct stranger {
    TAILQ_ENTRY(stranger) link;
    struct listener *listener;
    struct channel *channel;
    struct handshake handshake;
    uint64_t came_at;
    bool challenged;
};

struct listener {
    uv_tcp_t server;
    const char *run_directory;
    struct contact contact;
    listener_admit *admit;
    void *context;
    TAILQ_HEAD(, stranger) strangers; /* oldest first */
    long stranger_count, stranger_limit;
};

static void forget(void *context)
{
    struct stranger *stranger = context;
    TAILQ_REMOVE(&stranger->listener->strangers, stranger, link);
    stranger->listener->stranger_count--;
    free(stranger);
}

static void drop(struct stranger *stranger)
{
    channel_close(stranger->channel);
    forget(stranger);
}

static bool challenge(struct stranger *stranger, const struct message *hello)
{
    struct handshake *handshake = &stranger->handshake;
    if (hello->values[0] != PROTOCOL_VERSION || hello->payload.size != NONCE_SIZE ||
        getentropy(handshake->aggregator_nonce, NONCE_SIZE) < 0)
        return false;
    memcpy(handshake->peer_nonce, hello->payload.data, NONCE_SIZE);
    channel_local_address(stranger->channel, handshake->address);

    uint8_t payload[NONCE_SIZE + PROOF_SIZE];
    memcpy(payload, handshake->aggregator_nonce, NONCE_SIZE);
    contact_prove(&stranger->listener->contact, handshake, PROVER_AGGREGATOR, payload + NONCE_SIZE);
    channel_send(stranger->channel,
                 &(struct message){MESSAGE_CHALLENGE, {0}, {(char *)payload, sizeof payload}});
    stranger->challenged = true;
    return true;
}

static bool let_in(struct stranger *stranger, const struct message *join)
{
    struct listener *listener = stranger->listener;
    struct text payload = join->payload;
    if (payload.size < PROOF_SIZE || payload.size > JOIN_PAYLOAD_MAX ||
        !contact_verify(&listener->contact, &stranger->handshake, PROVER_PEER, payload.data) ||
        join->values[0] < 0)
        return false;
    struct peer_identity peer = {.role = join->values[0] % PEER_ROLES,
                                 .rank = join->values[1],
                                 .ranks = join->values[2],
                                 .stream = join->values[3],
                                 .world = join->values[0] / PEER_ROLES};
    memcpy(peer.host, payload.data + PROOF_SIZE, payload.size - PROOF_SIZE);
    if (!listener->admit(listener->context, stranger->channel, &peer))
        return false;
    forget(stranger);
    return true;
}

static bool on_message(void *context, const struct message *message)
{
    struct stranger *stranger = context;
    if (stranger->challenged)
        return message->type == MESSAGE_JOIN && let_in(stranger, message);
    return message->type == MESSAGE_HELLO && challenge(stranger, message);
}

static void on_connection(uv_stream_t *server, int status)
{
    static const struct channel_handlers handlers = {on_message, forget, NULL};
    struct listener *listener = server->data;
    if (status < 0)
        return;
    if (listener->stranger_count >= listener->stranger_limit)
        drop(TAILQ_FIRST(&listener->strangers));
    struct stranger *stranger = allocate(sizeof *stranger);
    stranger->listener = listener;
    stranger->came_at = uv_now(server->loop);
    TAILQ_INSERT_TAIL(&listener->strangers, stranger, link);
    listener->stranger_count++;
    if (!(stranger->channel = channel_accept(server, &handlers, stranger)))
        forget(stranger);
}

static void drop_those_before(struct listener *listener, uint64_t time)
{
    struct stranger *stranger = TAILQ_FIRST(&listener->strangers);
    while (stranger && stranger->came_at < time) {
        struct stranger *next = TAILQ_NEXT(stranger, link);
        drop(stranger);
        stranger = next;
    }
}

void listener_drop_late_handshakes(struct listener *listener)
{
    uint64_t now = uv_now(listener->server.loop);
    drop_those_before(listener, now > HANDSHAKE_MS ? now - HANDSHAKE_MS : 0);
}

static void list_addresses(struct contact *contact, int family)
{
    uv_interface_address_t *interfaces;
    int count;
    if (uv_interface_addresses(&interfaces, &count) < 0)
        return;
    for (int i = 0; i < count && contact->address_count < CONTACT_ADDRESSES_MAX; i++) {
        const struct sockaddr_in6 *address = &interfaces[i].address.address6;
        if (interfaces[i].is_internal || address->sin6_family != family ||
            (family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr)))
            continue;
        char *name = contact->addresses[contact->address_count++];
        if (family == AF_INET)
            uv_ip4_name(&interfaces[i].address.address4, name, INET6_ADDRSTRLEN);
        else
            uv_ip6_name(address, name, INET6_ADDRSTRLEN);
    }
    uv_free_interface_addresses(interfaces, count);
}

static int start_listening(struct listener *listener, bool loopback_only)
{
    struct contact *contact = &listener->contact;
    struct sockaddr_in6 address; /* large enough for either family, whose ports line up */
    uv_ip4_addr(loopback_only ? LOOPBACK_ADDRESS : "0.0.0.0", 0, (struct sockaddr_in *)&address);
    if (!loopback_only) {
        list_addresses(contact, AF_INET);
        size_t ipv4_count = contact->address_count;
        list_addresses(contact, AF_INET6);
        if (contact->address_count > ipv4_count)
            uv_ip6_addr("::", 0, &address);
    }
    int size = sizeof address;
    int result = uv_tcp_bind(&listener->server, (struct sockaddr *)&address, 0);
    if (result == 0)
        result = uv_listen((uv_stream_t *)&listener->server, LISTEN_BACKLOG, on_connection);
    if (result == 0)
        result = uv_tcp_getsockname(&listener->server, (struct sockaddr *)&address, &size);
    contact->port = ntohs(address.sin6_port);
    return result;
}

static void on_closed(uv_handle_t *server)
{
    free(server->data);
}

struct listener *listener_open(uv_loop_t *loop, const char *run_directory, const char *job_id,
                               bool loopback_only, listener_admit *admit, void *context,
                               struct error *error)
{
    struct listener *listener = allocate(sizeof *listener);
    listener->run_directory = run_directory;
    listener->admit = admit;
    listener->context = context;
    listener->stranger_limit =
        getdtablesize() / 2 < STRANGERS_MAX ? getdtablesize() / 2 : STRANGERS_MAX;
    TAILQ_INIT(&listener->strangers);
    snprintf(listener->contact.job_id, JOB_ID_SIZE, "%s", job_id);
    gethostname(listener->contact.host, HOST_NAME_SIZE);
    uv_tcp_init(loop, &listener->server);
    listener->server.data = listener;

    int result = start_listening(listener, loopback_only);
    if (result < 0)
        error_set(error, "cannot listen for the other ranks: %s", uv_strerror(result));
    else if (contact_publish(&listener->contact, run_directory, error) == 0)
        return listener;
    uv_close((uv_handle_t *)&listener->server, on_closed);
    return NULL;
}

void listener_close(struct listener *listener)
{
    contact_withdraw(listener->run_directory);
    drop_those_before(listener, UINT64_MAX);
    uv_close((uv_handle_t *)&listener->server, on_closed);
}
