#include "launcher/launch/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "launcher/launch/signal_witness.h"

/* A launcher needs four or so for each local rank. Some close every possible descriptor in each
 * child, so the hard limit, which can be 2^30, would be too much. */
#define DESCRIPTORS_WANTED 65536

static bool ends_job(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM;
}

/* Batch systems send any of these to ask for a checkpoint. */
static bool is_passed_on(int number)
{
    return ends_job(number) || number == SIGUSR1 || number == SIGUSR2 || number == SIGALRM ||
           number == SIGPWR || number == SIGIO || number == SIGVTALRM || number == SIGPROF ||
           number == SIGSTKFLT || number == SIGXCPU || number >= SIGRTMIN;
}

static bool is_handled(int number)
{
    return is_passed_on(number) || number == SIGPIPE || number == SIGXFSZ || number == SIGCHLD;
}

static struct {
    struct sigaction actions[NSIG];
    struct rlimit descriptors;
    bool limit_raised;
} inherited;

static volatile sig_atomic_t ending_signal;
static _Atomic int64_t signalled_wall_ns;

static void note_signal(int number)
{
    if (!ends_job(number))
        return;
    if (!ending_signal)
        signalled_wall_ns = clock_ns(CLOCK_REALTIME);
    ending_signal = number;
}

/* Or a file of the run could become our stderr. The job finds them closed again. */
static void occupy_standard_descriptors(void)
{
    int filler;
    do
        filler = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (filler >= 0 && filler <= STDERR_FILENO);
    if (filler >= 0)
        close(filler);
}

void supervisor_begin(void)
{
    occupy_standard_descriptors();
    const struct sigaction noting = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (int number = 1; number < NSIG; number++) {
        if (!is_handled(number))
            continue;
        sigaction(number, NULL, &inherited.actions[number]);
        /* An ignored SIGCHLD would discard the job's status. */
        if (inherited.actions[number].sa_handler != SIG_IGN || number == SIGCHLD)
            sigaction(number, &noting, NULL);
    }

    getrlimit(RLIMIT_NOFILE, &inherited.descriptors);
    struct rlimit raised = inherited.descriptors;
    raised.rlim_cur = raised.rlim_max < DESCRIPTORS_WANTED ? raised.rlim_max : DESCRIPTORS_WANTED;
    inherited.limit_raised =
        raised.rlim_cur > inherited.descriptors.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0;
}

long supervisor_user_descriptor_limit(void)
{
    return inherited.limit_raised ? (long)inherited.descriptors.rlim_cur : 0;
}

int supervisor_take_signal(void)
{
    return __atomic_exchange_n(&ending_signal, 0, __ATOMIC_RELAXED);
}

int64_t supervisor_signal_time(void)
{
    return signalled_wall_ns;
}

static _Noreturn void become_job(const struct supervised_job *job, const sigset_t *mask)
{
    for (int number = 1; number < NSIG; number++)
        if (is_handled(number))
            sigaction(number, &inherited.actions[number], NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (!job->keeps_raised_limit)
        setrlimit(RLIMIT_NOFILE, &inherited.descriptors);
    const char *shell_name = getenv("_");
    if (shell_name && strcmp(shell_name, (const char *)getauxval(AT_EXECFN)) == 0)
        setenv("_", job->shell_name, 1);

    execvp(job->command[0], job->command);
    int cause = errno;
    tell_user("cannot run %s: %s", job->command[0], strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

static int wait_passing_signals(const struct supervised_job *job, pid_t child,
                                const sigset_t *awaited)
{
    int witness = signal_witness_start(), status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(awaited, NULL);
        if (number < 0 || number == SIGCHLD)
            continue;
        /* A launcher may handle a signal that it inherited as ignored, so all are passed on. */
        struct sigaction action;
        sigaction(number, NULL, &action);
        if (action.sa_handler != SIG_IGN)
            note_signal(number);
        if (signal_witness_saw(witness, number) && getpgid(child) == getpgrp())
            continue;
        if (job->before_ending && (number == SIGHUP || number == SIGQUIT || number == SIGTERM))
            job->before_ending(job->context);
        kill(child, number);
    }
    if (witness >= 0)
        close(witness);
    return status;
}

int supervisor_run(const struct supervised_job *job, struct error *error)
{
    sigset_t awaited, mask;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (int number = 1; number < NSIG; number++)
        if (is_passed_on(number))
            sigaddset(&awaited, number);
    sigprocmask(SIG_BLOCK, &awaited, &mask);

    int status = W_EXITCODE(0, ending_signal);
    if (!ending_signal) {
        pid_t child = fork();
        if (child == 0)
            become_job(job, &mask);
        status = child < 0 ? error_set_errno(error, "cannot start %s", job->command[0])
                           : wait_passing_signals(job, child, &awaited);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return status;
}

void supervisor_exit_like(int wait_status)
{
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));

    int number = WTERMSIG(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the job's */
    signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(number);
    exit(128 + number); /* the first process of a container cannot signal itself */
}
