#include "test/support/plain_peer.h"

#include <err.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int plain_connect(int port)
{
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
        err(EXIT_FAILURE, "connect");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}

int plain_listen(int *port)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        err(EXIT_FAILURE, "listen");
    *port = ntohs(address.sin_port);
    return fd;
}

void plain_send(int fd, const struct message *message)
{
    char header[MESSAGE_HEADER_SIZE];
    message_write_header(message, header);
    struct iovec pieces[] = {{header, sizeof header},
                             {(char *)message->payload.data, message->payload.size}};
    sendmsg(fd, &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 2}, MSG_NOSIGNAL);
}

static bool take(void *context, const struct message *message)
{
    static char payload[HANDSHAKE_PAYLOAD_MAX];
    struct message *taken = context;
    *taken = *message;
    taken->payload.data = memcpy(payload, message->payload.data, message->payload.size);
    return false;
}

bool plain_receive(int fd, struct message *message)
{
    struct message_reader reader = {.payload_limit = HANDSHAKE_PAYLOAD_MAX};
    *message = (struct message){.type = MESSAGE_TYPES};
    for (char byte; read(fd, &byte, 1) == 1;)
        if (!message_reader_feed(&reader, &byte, 1, take, message))
            break;
    message_reader_release(&reader);
    return message->type != MESSAGE_TYPES;
}

bool plain_await(int fd, enum message_type type, struct message *message)
{
    while (plain_receive(fd, message))
        if (message->type == type)
            return true;
    return false;
}

int plain_join(const struct contact *contact, const char *address,
               const struct peer_identity *identity)
{
    struct handshake handshake = {.peer_nonce = "any nonce"};
    snprintf(handshake.address, sizeof handshake.address, "%s", address);
    struct message message = {
        MESSAGE_HELLO, {PROTOCOL_VERSION}, {(char *)handshake.peer_nonce, NONCE_SIZE}};
    int fd = plain_connect(contact->port);
    plain_send(fd, &message);
    if (!plain_await(fd, MESSAGE_CHALLENGE, &message))
        errx(EXIT_FAILURE, "no challenge came");
    memcpy(handshake.aggregator_nonce, message.payload.data, NONCE_SIZE);

    uint8_t answer[JOIN_PAYLOAD_MAX];
    message = dialer_join_message(contact, &handshake, identity, answer);
    plain_send(fd, &message);
    if (plain_await(fd, MESSAGE_WELCOME, &message))
        return fd;
    close(fd);
    return -1;
}
