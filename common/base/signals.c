#include "common/base/signals.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

void signals_outlast_all(void)
{
    /* The kernel's own struct sigaction, because libc refuses the two numbers that it keeps. */
    const uintptr_t ignoring[4] = {(uintptr_t)SIG_IGN};
    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGCHLD)
            syscall(SYS_rt_sigaction, number, ignoring, NULL, sizeof(uint64_t));
    signal(SIGCHLD, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
