#include "tracer/attach/connections.h"

#include <dirent.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/launch/proc.h"

enum {
    FIELDS_BEFORE_INODE = 5 /* after the state */
};

static char is_present;

static struct int_map socket_inodes(pid_t pid)
{
    static const char mark[] = "socket:[";
    struct int_map inodes = {0};
    char path[PROC_PATH_SIZE];
    DIR *descriptors = opendir(proc_path(path, pid, "fd"));
    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        char *target = proc_link(proc_path(path, pid, "fd/%s", entry->d_name));
        if (target && strncmp(target, mark, sizeof mark - 1) == 0)
            int_map_put(&inodes, strtoull(target + sizeof mark - 1, NULL, 10), &is_present);
        free(target);
    }
    if (descriptors)
        closedir(descriptors);
    return inodes;
}

/* ADDRESS:PORT in hex, the address as it lies in memory. */
static struct sockaddr_in take_endpoint(char **at)
{
    struct sockaddr_in endpoint = {.sin_family = AF_INET, .sin_addr = {strtoul(*at, at, 16)}};
    endpoint.sin_port = htons(strtoul(*at + (**at == ':'), at, 16));
    return endpoint;
}

static uint64_t take_inode(char *at)
{
    for (int field = 0; field < FIELDS_BEFORE_INODE; field++) {
        at += strspn(at, " ");
        at += strcspn(at, " ");
    }
    return strtoull(at, NULL, 10);
}

struct connection *connections_of(pid_t pid, size_t *count)
{
    struct int_map inodes = socket_inodes(pid), listening_ports = {0};
    struct connection *connections = NULL;
    *count = 0;
    char path[PROC_PATH_SIZE];
    char *table = read_whole_file(proc_path(path, pid, "net/tcp"), &(size_t){0});
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        char *at = strchr(line, ':');
        if (!at++)
            continue;
        struct connection connection = {.local = take_endpoint(&at)};
        connection.remote = take_endpoint(&at);
        unsigned long state = strtoul(at, &at, 16);
        if (!int_map_get(&inodes, take_inode(at)))
            continue;
        if (state == TCP_LISTEN)
            int_map_put(&listening_ports, connection.local.sin_port, &is_present);
        else if (state == TCP_ESTABLISHED)
            ARRAY_APPEND(connections, *count, connection);
    }
    for (size_t i = 0; i < *count; i++)
        connections[i].is_accepted = int_map_get(&listening_ports, connections[i].local.sin_port);
    free(table);
    int_map_clear(&inodes, NULL);
    int_map_clear(&listening_ports, NULL);
    return connections;
}

char *connection_name(const struct connection *connection)
{
    const struct sockaddr_in *from = &connection->local, *to = &connection->remote;
    if (connection->is_accepted) {
        from = &connection->remote;
        to = &connection->local;
    }
    return format_string("%x:%u-%x:%u", ntohl(from->sin_addr.s_addr), ntohs(from->sin_port),
                         ntohl(to->sin_addr.s_addr), ntohs(to->sin_port));
}
