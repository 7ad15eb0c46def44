/* A TCP connection that carries messages. All channels of a process belong to one thread. */
#pragma once

#include <uv.h>

#include "common/wire/message.h"

struct channel;

struct channel_handlers {
    /* Returning false ends the channel, as if the peer had gone. */
    message_handler *on_message;
    /* The peer has gone or misbehaved, and the channel is no more. Never called from a send. */
    void (*on_end)(void *context);
    /* Optional: all that was sent is with the kernel. */
    void (*on_drained)(void *context);
};

/* Each returns NULL on failure. Payloads are limited to a handshake's until channel_trust. */
struct channel *channel_accept(uv_stream_t *server, const struct channel_handlers *handlers,
                               void *context);
/* Messages may be sent at once; they wait for the connection. */
struct channel *channel_connect(uv_loop_t *loop, const char *address, int port,
                                const struct channel_handlers *handlers, void *context);
/* The peer has proved itself: lifts the limit, and hands the channel to new handlers. */
void channel_trust(struct channel *channel, const struct channel_handlers *handlers, void *context);
/* The handlers hear nothing more. May be called from them. Accepts NULL. */
void channel_close(struct channel *channel);

/* Copies the message. */
void channel_send(struct channel *channel, const struct message *message);
/* In one write. The payloads are borrowed until on_drained or the channel's end. */
void channel_send_many(struct channel *channel, const struct message *messages, size_t count);
bool channel_is_drained(const struct channel *channel);

/* The address at this end, as a contact file would list it. */
void channel_local_address(const struct channel *channel, char address[INET6_ADDRSTRLEN]);
