/* The protocol over a blocking loopback socket, for tests that must say exactly what is sent.
 * Any failure of the socket calls themselves ends the program. */
#pragma once

#include "common/wire/dialer.h"

int plain_connect(int port);
/* Returns a socket that listens on a port of its own choice. */
int plain_listen(int *port);

void plain_send(int fd, const struct message *message);
/* Returns false once the other end has hung up. The payload lasts until the next call. */
bool plain_receive(int fd, struct message *message);
/* Skips other messages. Returns false if the other end hung up first. */
bool plain_await(int fd, enum message_type type, struct message *message);

/* The whole handshake, with a proof made for `address`. Returns the socket, or -1 if refused. */
int plain_join(const struct contact *contact, const char *address,
               const struct peer_identity *identity);
