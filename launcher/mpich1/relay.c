#include "launcher/mpich1/relay.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"

/* A request is one packet of arguments, each ended by a NUL. The answer is one byte: the status. */
enum {
    REQUEST_MAX = 64 * 1024,
    STATUS_NO_CONNECTION = 255, /* as from ssh */
};

struct relay {
    char *directory; /* private; holds the client's link and the socket */
    char *client;
    struct sockaddr_un address;
    pid_t server;
};

static struct sockaddr_un address_beside(const char *client)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s.socket", client);
    return address;
}

int relay_client_main(char **argv)
{
    struct buffer request = {0};
    for (char **word = argv + 1; *word; word++)
        put_bytes(&request, *word, strlen(*word) + 1);
    struct sockaddr_un address = address_beside(argv[0]);
    int link = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    unsigned char status = STATUS_NO_CONNECTION;
    if (connect(link, (struct sockaddr *)&address, sizeof address) < 0 ||
        send(link, request.data, request.size, MSG_NOSIGNAL) < 0 || recv(link, &status, 1, 0) < 0)
        tell_user("cannot start a rank through %s: %s", address.sun_path, strerror(errno));
    buffer_release(&request);
    return status;
}

static int run_while_connected(char *const *command, int link)
{
    sigset_t child_ended, original;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child_ended, &original);
    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &original, NULL);
        execvp(command[0], command);
    }
    if (child <= 0) {
        tell_user("cannot run %s: %s; set P4_RSHCOMMAND", command[0], strerror(errno));
        _exit(EXIT_FAILURE);
    }
    struct pollfd events[] = {{link, POLLIN, 0}, {signalfd(-1, &child_ended, 0), POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(events, COUNT_OF(events), -1));
    if (events[0].revents)
        kill(child, SIGTERM);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static _Noreturn void serve_client(int link, relay_rewrite *rewrite, const void *context)
{
    static char request[REQUEST_MAX + 1];
    ssize_t size = recv(link, request, REQUEST_MAX, MSG_TRUNC);
    if (size <= 0 || size > REQUEST_MAX)
        _exit(EXIT_FAILURE);
    struct words arguments = {0};
    for (const char *word = request; word < request + size; word += strlen(word) + 1)
        words_add(&arguments, word);
    struct words command = rewrite(context, arguments.items);
    unsigned char status = run_while_connected(command.items, link);
    send(link, &status, 1, MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}

static _Noreturn void serve(int listener, relay_rewrite *rewrite, const void *context)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    for (int link; (link = TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC))) >= 0;) {
        if (fork() == 0) {
            close(listener);
            serve_client(link, rewrite, context);
        }
        close(link);
    }
    _exit(EXIT_FAILURE);
}

struct relay *relay_create(relay_rewrite *rewrite, const void *context, struct error *error)
{
    struct relay *relay = allocate(sizeof *relay);
    /* Not $TMPDIR, which may be too long for a socket's name. */
    relay->directory = copy_string("/tmp/lanltrace-p4.XXXXXX");
    bool made = mkdtemp(relay->directory);
    relay->client = format_string("%s/" RELAY_CLIENT_NAME, relay->directory);
    relay->address = address_beside(relay->client);
    char *self = made ? realpath("/proc/self/exe", NULL) : NULL;
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (!self || symlink(self, relay->client) < 0 ||
        bind(listener, (struct sockaddr *)&relay->address, sizeof relay->address) < 0 ||
        listen(listener, SOMAXCONN) < 0 || (relay->server = fork()) < 0) {
        error_set_errno(error, "cannot set up the stand-in for rsh in /tmp");
        relay_destroy(relay);
        relay = NULL;
    } else if (relay->server == 0) {
        serve(listener, rewrite, context);
    }
    close(listener);
    free(self);
    return relay;
}

void relay_destroy(struct relay *relay)
{
    if (relay->server > 0) {
        kill(relay->server, SIGKILL);
        waitpid(relay->server, NULL, 0);
    }
    unlink(relay->address.sun_path);
    unlink(relay->client);
    rmdir(relay->directory);
    free(relay->client);
    free(relay->directory);
    free(relay);
}

const char *relay_client_path(const struct relay *relay)
{
    return relay->client;
}
