/* Prints "ready", then the name of each signal that it gets, until SIGALRM. */
#include <signal.h>
#include <stdio.h>

int main(void)
{
    static const char *const names[NSIG] = {
        [SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGQUIT] = "QUIT", [SIGTERM] = "TERM",
        [SIGUSR1] = "USR1", [SIGUSR2] = "USR2", [SIGALRM] = "ALRM",
    };
    sigset_t awaited;
    sigemptyset(&awaited);
    for (int number = 1; number < NSIG; number++)
        if (names[number])
            sigaddset(&awaited, number);
    sigprocmask(SIG_BLOCK, &awaited, NULL);

    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (int number = 0; number != SIGALRM && sigwait(&awaited, &number) == 0;)
        puts(names[number]);
    return 0;
}
