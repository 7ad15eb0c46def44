#include "skew/quiet_command.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"

#define GIVE_UP SIGUSR1 /* to the keeper */
#define POLL_US 5000
/* How long a launcher gets to end its remote ranks, and to exit once its work is done. */
#define GRACE_NS (3 * SECOND_NS)
#define CANNOT_RUN 127

static const int stop_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static pid_t parent_of(const char *pid)
{
    char *path = format_string("/proc/%s/stat", pid);
    size_t size;
    char *stat = read_whole_file(path, &size);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    pid_t parent = name_end ? atoi(name_end + strlen(") S ")) : 0;
    free(stat);
    free(path);
    return parent;
}

/* A child's pid cannot be reused until we reap it, so this hits no stranger. */
static void kill_children(void)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    for (struct dirent *entry; (entry = readdir(processes));)
        if (isdigit((unsigned char)*entry->d_name) && parent_of(entry->d_name) == getpid())
            kill(atoi(entry->d_name), SIGKILL);
    closedir(processes);
}

/* Each one that dies leaves its own children to us. */
static void kill_descendants(void)
{
    int64_t deadline = monotonic_ns() + GRACE_NS;
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0 && monotonic_ns() < deadline;) {
        if (reaped == 0) {
            kill_children();
            usleep(POLL_US);
        }
    }
}

static pid_t start_command(const struct quiet_command *run, int log)
{
    for (const char *const *pair = run->environment; pair && *pair; pair += 2)
        setenv(pair[0], pair[1], 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid;
    int failure = posix_spawnp(&pid, run->command[0], &actions, &attributes, run->command, environ);
    if (failure) {
        dprintf(log, "%s\n", strerror(failure));
        _exit(CANNOT_RUN);
    }
    return pid;
}

/* The keeper is a process of its own, so that the orphans that it adopts are the command's and
 * never the job's. Ranks leave their launcher's process group, but not this. */
static _Noreturn void keep(const struct quiet_command *run, int log)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, GIVE_UP);
    pid_t command = start_command(run, log);

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, GIVE_UP);
    int status = SIGKILL;
    int64_t deadline = INT64_MAX;
    while (waitpid(command, &status, WNOHANG) == 0 && monotonic_ns() < deadline) {
        struct timespec pause = {.tv_nsec = 100 * MILLISECOND_NS};
        if (sigtimedwait(&signals, NULL, &pause) == GIVE_UP && deadline == INT64_MAX) {
            kill(command, SIGTERM);
            deadline = monotonic_ns() + GRACE_NS;
        }
    }
    kill_descendants();
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* An ignored signal is pending too, while it is blocked. */
static bool stop_is_pending(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        struct sigaction action;
        sigaction(stop_signals[i], NULL, &action);
        if (sigismember(&pending, stop_signals[i]) && action.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

static enum quiet_command_outcome watch(const struct quiet_command *run, pid_t keeper, int *status)
{
    int64_t start = monotonic_ns(), deadline = start + run->time_limit_s * SECOND_NS;
    bool delivered = false, late = false;
    while (waitpid(keeper, status, WNOHANG) == 0) {
        int64_t now = monotonic_ns();
        if (!delivered && run->has_delivered && run->has_delivered(run->subject)) {
            delivered = true;
            /* A job that was slow to start is slow to end, but some hang in MPI_Finalize. */
            deadline = now + GRACE_NS + (now - start) / 2;
        }
        late = now > deadline;
        if (late || stop_is_pending()) {
            kill(keeper, GIVE_UP);
            waitpid(keeper, status, 0);
            break;
        }
        usleep(POLL_US);
    }
    if (run->has_delivered ? run->has_delivered(run->subject) : !late && *status == 0)
        return QUIET_COMMAND_DONE;
    return stop_is_pending() ? QUIET_COMMAND_INTERRUPTED
           : late            ? QUIET_COMMAND_TIMED_OUT
                             : QUIET_COMMAND_FAILED;
}

/* Launchers open their complaints with blank lines, rows of dashes or news of waiting. */
static bool may_name_cause(const char *line)
{
    static const char *const news_of_waiting[] = {"queued and waiting", "been allocated resources",
                                                  "disabled, retrying", "step creation delayed",
                                                  "Step created for"};
    for (size_t i = 0; i < COUNT_OF(news_of_waiting); i++)
        if (strstr(line, news_of_waiting[i]))
            return false;
    return strpbrk(line, "aeiouAEIOU");
}

static void describe_failure(const struct quiet_command *run, int status, struct error *error)
{
    size_t size;
    char *log = read_whole_file(run->log, &size), *rest = log, *line;
    while ((line = strsep(&rest, "\r\n")) && !may_name_cause(line))
        continue;
    error_set(error, "%s exited with status %d%s%.160s", run->command[0], WEXITSTATUS(status),
              line ? ": " : "", line ? line : "");
    free(log);
}

static enum quiet_command_outcome run_keeper(const struct quiet_command *run, int log,
                                             struct error *error)
{
    pid_t keeper = fork();
    if (keeper == 0)
        keep(run, log);
    if (keeper < 0) {
        error_set_errno(error, "cannot start %s", run->command[0]);
        return QUIET_COMMAND_FAILED;
    }
    int status = -1;
    enum quiet_command_outcome outcome = watch(run, keeper, &status);
    if (outcome == QUIET_COMMAND_FAILED)
        describe_failure(run, status, error);
    else if (outcome == QUIET_COMMAND_TIMED_OUT)
        error_set(error, "%s did not finish in %d s", run->command[0], run->time_limit_s);
    else if (outcome == QUIET_COMMAND_INTERRUPTED)
        error_set(error, "%s was interrupted", run->command[0]);
    return outcome;
}

enum quiet_command_outcome quiet_command_run(const struct quiet_command *run, struct error *error)
{
    int log = open(run->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0) {
        error_set_errno(error, "cannot write %s", run->log);
        return QUIET_COMMAND_FAILED;
    }
    sigset_t blocked, old_mask;
    sigemptyset(&blocked);
    sigaddset(&blocked, GIVE_UP); /* from the keeper's first instruction on */
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&blocked, stop_signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, &old_mask);
    /* With SIGCHLD ignored, or handled by reaping, there would be no exit status to read. */
    struct sigaction old_action;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &old_action);

    enum quiet_command_outcome outcome = run_keeper(run, log, error);

    close(log);
    sigaction(SIGCHLD, &old_action, NULL);
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    return outcome;
}
