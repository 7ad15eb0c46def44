#include "launcher/attach/attach_link.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/format/snapshot.h"

enum {
    READ_SIZE = 64 * 1024,
    LINE_SIZE_MAX = 2 * SNAPSHOT_SIZE_MAX,
};

/* In a session of its own: Ctrl-C must not end a helper that holds a thread. Returns an errno. */
static int spawn(char *const *command, int stream, pid_t *pid)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_adddup2(&actions, stream, fd);
    int failure = posix_spawnp(pid, command[0], &actions, &attributes, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void hang_up(struct attach_link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    link->socket = -1;
}

struct attach_link *attach_link_start(const char *host, char *const *command)
{
    struct attach_link *link = allocate(sizeof *link);
    *link = (struct attach_link){.host = copy_string(host), .socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        link->complaint = format_string("cannot make a socket: %m");
        return link;
    }
    link->socket = ends[0];
    int failure = spawn(command, ends[1], &link->pid);
    close(ends[1]);
    if (failure) {
        link->complaint = format_string("cannot run %s: %s", command[0], strerror(failure));
        hang_up(link);
    }
    return link;
}

void attach_link_destroy(struct attach_link *link)
{
    if (link->socket >= 0 && !link->is_ready)
        kill(-link->pid, SIGTERM);
    hang_up(link);
    int_map_clear(&link->owed, NULL);
    buffer_release(&link->unread);
    free(link->complaint);
    free(link->host);
    free(link);
}

void attach_link_send(struct attach_link *link, struct text line)
{
    if (send(link->socket, line.data, line.size, MSG_NOSIGNAL) != (ssize_t)line.size)
        hang_up(link);
}

void attach_link_read(struct attach_link *link,
                      void (*handle)(void *context, struct attach_link *link, char *line),
                      void *context)
{
    struct buffer *unread = &link->unread;
    char *fresh = buffer_room(unread, READ_SIZE);
    ssize_t size = read(link->socket, fresh, READ_SIZE);
    if (size <= 0 || unread->size > LINE_SIZE_MAX) {
        hang_up(link);
        return;
    }
    char *line = unread->data, *end = fresh + size;
    for (char *newline; (newline = memchr(fresh, '\n', end - fresh)); line = fresh = newline + 1) {
        *newline = '\0';
        line[strcspn(line, "\r")] = '\0';
        handle(context, link, line);
    }
    unread->size = end - line;
    memmove(unread->data, line, unread->size);
}
