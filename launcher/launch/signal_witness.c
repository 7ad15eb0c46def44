#include "launcher/launch/signal_witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"

/* A batch system signals a job's processes one by one. */
static const struct timespec patience = {.tv_nsec = 100 * MILLISECOND_NS};

static void answer_questions(int peer)
{
    /* Whoever signals lanltrace by name means it alone. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));

    for (int number; recv(peer, &number, sizeof number, 0) == sizeof number;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        bool seen = sigtimedwait(&asked, NULL, &patience) == number;
        send(peer, &seen, sizeof seen, MSG_NOSIGNAL);
    }
}

int signal_witness_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    /* Two forks, so that the job stays our only child. */
    pid_t parent = fork();
    if (parent == 0) {
        close(ends[0]);
        if (fork() == 0)
            answer_questions(ends[1]);
        _exit(0);
    }
    if (parent > 0)
        waitpid(parent, NULL, 0);
    close(ends[1]);
    return ends[0];
}

bool signal_witness_saw(int witness, int number)
{
    bool seen = false;
    if (send(witness, &number, sizeof number, MSG_NOSIGNAL) > 0)
        recv(witness, &seen, sizeof seen, 0);
    return seen;
}
