/* A process's TCP connections. They lead to a job's other hosts when no agent is left to name them:
 * each of the launcher's daemons has called it back. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/types.h>

struct connection {
    struct sockaddr_in local, remote;
    bool is_accepted; /* on a port that the process listens on */
};

/* For the caller to free. */
struct connection *connections_of(pid_t pid, size_t *count);
/* A name that is the same at both ends, for the caller to free. */
char *connection_name(const struct connection *connection);
