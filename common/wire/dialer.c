#include "common/wire/dialer.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    /* An unreachable address gives no answer at all, so the next one does not wait for it. */
    HEAD_START_MS = 10,
    TIME_LIMIT_MS = 10000,
};

struct attempt {
    struct dialer *dialer;
    struct channel *channel;
    struct handshake handshake;
    bool aggregator_proved;
};

struct dialer {
    uv_timer_t timer;
    const struct contact *contact;
    const struct peer_identity *identity;
    dialer_done *done;
    void *context;
    size_t count, started, failed;
    struct attempt attempts[CONTACT_ADDRESSES_MAX + 1];
};

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void dialer_cancel(struct dialer *dialer)
{
    if (!dialer)
        return;
    for (size_t i = 0; i < dialer->started; i++)
        channel_close(dialer->attempts[i].channel);
    uv_close((uv_handle_t *)&dialer->timer, on_closed);
}

static void conclude(struct dialer *dialer, struct channel *channel)
{
    dialer_cancel(dialer);
    dialer->done(dialer->context, channel);
}

struct message dialer_join_message(const struct contact *contact, const struct handshake *handshake,
                                   const struct peer_identity *identity,
                                   uint8_t payload[JOIN_PAYLOAD_MAX])
{
    size_t host_size = strlen(identity->host);
    contact_prove(contact, handshake, PROVER_PEER, payload);
    memcpy(payload + PROOF_SIZE, identity->host, host_size);
    return (struct message){
        .type = MESSAGE_JOIN,
        .values = {identity->role + PEER_ROLES * identity->world, identity->rank, identity->ranks,
                   identity->stream},
        .payload = {(char *)payload, PROOF_SIZE + host_size},
    };
}

static bool answer_challenge(struct attempt *attempt, struct text challenge)
{
    const struct contact *contact = attempt->dialer->contact;
    if (challenge.size != NONCE_SIZE + PROOF_SIZE)
        return false;
    memcpy(attempt->handshake.aggregator_nonce, challenge.data, NONCE_SIZE);
    if (!contact_verify(contact, &attempt->handshake, PROVER_AGGREGATOR,
                        challenge.data + NONCE_SIZE))
        return false;
    attempt->aggregator_proved = true;

    uint8_t answer[JOIN_PAYLOAD_MAX];
    struct message join =
        dialer_join_message(contact, &attempt->handshake, attempt->dialer->identity, answer);
    channel_send(attempt->channel, &join);
    return true;
}

static bool on_message(void *context, const struct message *message)
{
    struct attempt *attempt = context;
    if (!attempt->aggregator_proved)
        return message->type == MESSAGE_CHALLENGE && answer_challenge(attempt, message->payload);
    if (message->type != MESSAGE_WELCOME)
        return false;
    struct channel *channel = attempt->channel;
    attempt->channel = NULL;
    conclude(attempt->dialer, channel);
    return true;
}

static void on_timer(uv_timer_t *timer);

static void on_failure(void *context)
{
    struct attempt *attempt = context;
    struct dialer *dialer = attempt->dialer;
    attempt->channel = NULL;
    if (++dialer->failed == dialer->started)
        uv_timer_start(&dialer->timer, on_timer, 0, 0);
}

static void start_attempt(struct dialer *dialer, struct attempt *attempt)
{
    static const struct channel_handlers handlers = {on_message, on_failure, NULL};
    struct handshake *handshake = &attempt->handshake;
    attempt->dialer = dialer;
    if (getentropy(handshake->peer_nonce, NONCE_SIZE) == 0)
        attempt->channel = channel_connect(dialer->timer.loop, handshake->address,
                                           dialer->contact->port, &handlers, attempt);
    if (!attempt->channel) {
        on_failure(attempt);
        return;
    }
    channel_send(attempt->channel, &(struct message){
                                       .type = MESSAGE_HELLO,
                                       .values = {PROTOCOL_VERSION},
                                       .payload = {(char *)handshake->peer_nonce, NONCE_SIZE},
                                   });
}

static void on_timer(uv_timer_t *timer)
{
    struct dialer *dialer = timer->data;
    if (dialer->started == dialer->count) {
        conclude(dialer, NULL);
        return;
    }
    struct attempt *attempt = &dialer->attempts[dialer->started++];
    uv_timer_start(timer, on_timer, dialer->started < dialer->count ? HEAD_START_MS : TIME_LIMIT_MS,
                   0);
    start_attempt(dialer, attempt);
}

static void add_address(struct dialer *dialer, const char *address)
{
    snprintf(dialer->attempts[dialer->count++].handshake.address, INET6_ADDRSTRLEN, "%s", address);
}

struct dialer *dialer_start(uv_loop_t *loop, const struct contact *contact,
                            const struct peer_identity *identity, dialer_done *done, void *context)
{
    struct dialer *dialer = allocate(sizeof *dialer);
    dialer->contact = contact;
    dialer->identity = identity;
    dialer->done = done;
    dialer->context = context;
    if (!contact->address_count || strcmp(contact->host, identity->host) == 0)
        add_address(dialer, LOOPBACK_ADDRESS);
    for (size_t i = 0; i < contact->address_count; i++)
        add_address(dialer, contact->addresses[i]);

    uv_timer_init(loop, &dialer->timer);
    dialer->timer.data = dialer;
    uv_timer_start(&dialer->timer, on_timer, 0, 0);
    return dialer;
}
