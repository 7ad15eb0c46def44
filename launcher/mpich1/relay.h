/* MPICH-1's rank 0 starts the other ranks through rsh. As its child, rsh would be traced: it would
 * lose its setuid bit, and a rank that it started on this host could have no tracer of its own. So
 * rank 0 runs a client in rsh's place, and an untraced server runs the real command. */
#pragma once

#include "common/base/error.h"
#include "launcher/launch/words.h"

#define RELAY_CLIENT_NAME "lanltrace-rsh"

struct relay;

/* Makes the command to run from a client's arguments, which are NULL-terminated. */
typedef struct words relay_rewrite(const void *context, char *const *arguments);

/* Starts the server, which ends with us at the latest. Returns NULL on failure. */
struct relay *relay_create(relay_rewrite *rewrite, const void *context, struct error *error);
void relay_destroy(struct relay *relay);
/* The program to run in rsh's place: a link to lanltrace. */
const char *relay_client_path(const struct relay *relay);

/* That program. It lasts as long as the command, has its status, and takes it along if killed. */
int relay_client_main(char **argv);
