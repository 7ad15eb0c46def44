#include "tracer/start.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/signals.h"
#include "common/launch/ptrace_check.h"
#include "tracer/inspect/stop.h"

enum {
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

static bool send_number(int channel, int number)
{
    return send(channel, &number, sizeof number, MSG_NOSIGNAL) == sizeof number;
}

static bool receive_number(int channel, int *number)
{
    return TEMP_FAILURE_RETRY(recv(channel, number, sizeof *number, MSG_WAITALL)) == sizeof *number;
}

/* A launcher waits for every holder of its descriptors. Only stderr is kept, for our messages. */
static void drop_descriptors(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd != STDERR_FILENO && fd != dirfd(descriptors) && entry->d_name[0] != '.')
            close(fd);
    }
    if (descriptors)
        closedir(descriptors);
    int nothing;
    while ((nothing = open("/dev/null", O_RDWR)) >= 0 && nothing <= STDERR_FILENO)
        ;
    close(nothing);
}

static bool seize_when_permitted(pid_t app, int channel)
{
    int permitted;
    if (!send_number(channel, getpid()) || !receive_number(channel, &permitted))
        return false;
    int cause = seize_for_tracing(app) ? 0 : errno;
    return send_number(channel, cause) && !cause;
}

static void become_tracer(pid_t app, int channel, bool seizes)
{
    setsid();
    signals_outlast_all();
    if (seizes && !seize_when_permitted(app, channel))
        _exit(EXIT_FAILURE);
    drop_descriptors();
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_DATA};
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int await_tracer(pid_t middle, int channel, struct error *error)
{
    int tracer;
    int cause;
    TEMP_FAILURE_RETRY(waitpid(middle, NULL, __WCLONE));
    if (!receive_number(channel, &tracer))
        return error_set(error, "cannot start the tracer: is the limit on processes reached?");
    prctl(PR_SET_PTRACER, tracer); /* for Yama; fails harmlessly without it */
    if (!send_number(channel, true) || !receive_number(channel, &cause))
        return error_set(error, "the tracer died as it started");
    return cause ? ptrace_explain_denial(cause, error) : 0;
}

pid_t start_tracer(bool seizes, struct error *error)
{
    pid_t app = getpid();
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return error_set_errno(error, "cannot start the tracer");
    /* Two forks, so that the app's wait never finds the tracer. The first sends no SIGCHLD, which
     * the app would find pending if it starts with that signal blocked. */
    pid_t middle = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (middle == 0) {
        close(channel[0]);
        if (seizes && fork() != 0)
            _exit(EXIT_SUCCESS);
        become_tracer(app, channel[1], seizes);
        return app;
    }
    int status = middle < 0 ? error_set_errno(error, "cannot start the tracer") : 0;
    close(channel[1]);
    if (status == 0 && seizes)
        status = await_tracer(middle, channel[0], error);
    else if (status == 0) /* nothing would hold the app's end until the run has heard of it */
        TEMP_FAILURE_RETRY(waitpid(middle, NULL, __WCLONE));
    close(channel[0]);
    return status;
}

int start_app(const struct sock_fprog *filter, const char *program, char **command,
              struct error *error)
{
    /* Without SPEC_ALLOW, kernels before 5.16 slow the app's computation. */
    if (filter && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
                   syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                           filter) != 0)) {
        error_set_errno(error, "cannot install a seccomp filter, which needs Linux 4.17 or later");
        return EXIT_FAILURE;
    }
    execvp(program, command);
    error_set_errno(error, "cannot run %s", command[0]);
    return errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}
