/* The aggregator's side of the commands that ask a running job something. */
#pragma once

#include "aggregator/live/router.h"

struct query_server;

struct query_server *query_server_create(struct router *router);
/* Hangs up on all. */
void query_server_destroy(struct query_server *server);
/* Takes the channel of a PEER_QUERY_CLIENT. */
void query_server_admit(struct query_server *server, struct channel *channel);
/* Call it a few times a second. */
void query_server_tick(struct query_server *server);
