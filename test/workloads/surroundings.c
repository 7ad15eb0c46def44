/* Prints all that a process can notice of how it was started. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "test/workloads/scenario.h"

int main(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        printf("argument %s\n", argv[i]);
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "_=", 2) != 0) /* the shell's note of the command */
            printf("variable %s\n", *variable);
    for (int fd = 0; fd < 1024; fd++) {
        struct stat status;
        if (fstat(fd, &status) == 0)
            printf("descriptor %d type %o flags %o\n", fd, status.st_mode & S_IFMT,
                   fcntl(fd, F_GETFL));
    }
    for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
        struct rlimit limit;
        CHECK(getrlimit(resource, &limit) == 0);
        printf("limit %d %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    }
    sigset_t blocked;
    sigset_t pending;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    for (int signal = 1; signal < SIGSYS; signal++) {
        struct sigaction action;
        CHECK(sigaction(signal, NULL, &action) == 0);
        printf("signal %d ignored %d blocked %d pending %d\n", signal, action.sa_handler == SIG_IGN,
               sigismember(&blocked, signal), sigismember(&pending, signal));
    }
    printf("children %d umask %o session %d group %d\n", waitpid(-1, NULL, WNOHANG | __WALL),
           umask(0), getsid(0), getpgrp());
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    return 0;
}
