#include "tracer/send/aggregator_process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/descriptors.h"
#include "common/base/memory.h"
#include "common/format/run_directory.h"

static char *find_lanltrace(struct error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *path = format_string("%s/lanltrace", self ? dirname(self) : ".");
    free(self);
    if (access(path, X_OK) == 0)
        return path;
    error_set_errno(error, "cannot run %s", path);
    free(path);
    return NULL;
}

static const char **build_command(const char *program, const struct run_settings *run,
                                  bool loopback_only, uint64_t world)
{
    static char watch[128], first_world[32];
    snprintf(first_world, sizeof first_world, "--world=%" PRIu64, world);
    snprintf(watch, sizeof watch, "--watch=%.9g,%.9g,%ld,%d", run->watch.hang_timeout_s,
             run->watch.crash_timeout_s, run->watch.max_cores, run->watch.hang_kills);
    const char **words = allocate((11 + 2 * run->described.count) * sizeof *words);
    const char **next = words;
    *next++ = program;
    *next++ = "aggregate";
    *next++ = run->directory;
    *next++ = watch;
    *next++ = first_world;
    if (loopback_only)
        *next++ = "--loopback";
    if (run->cpu_mask) {
        *next++ = "--cpu-mask";
        *next++ = run->cpu_mask;
    }
    if (run->job_id)
        return words;
    *next++ = "--finish";
    if (!run->render_text)
        *next++ = "--no-text";
    for (size_t i = 0; i < run->described.count; i++) {
        *next++ = "--dir";
        *next++ = run->described.items[i];
    }
    return words;
}

static void replace_descriptors(const char *run_directory)
{
    int nothing = open("/dev/null", O_RDWR);
    char *log_path = format_string("%s/" RUN_AGGREGATOR_LOG, run_directory);
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    free(log_path);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(log < 0 ? nothing : log, STDERR_FILENO);
    descriptors_withhold_from_programs();
}

static _Noreturn void become_aggregator(const char **command, const char *run_directory)
{
    setsid();
    replace_descriptors(run_directory);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGCHLD, SIG_DFL);
    execv(command[0], (char **)command);
    _exit(EXIT_FAILURE);
}

int aggregator_process_start(const struct run_settings *run, bool loopback_only, uint64_t world,
                             struct error *error)
{
    char *program = find_lanltrace(error);
    if (!program)
        return -1;
    const char **command = build_command(program, run, loopback_only, world);
    pid_t child = fork();
    if (child == 0) {
        if (fork() == 0)
            become_aggregator(command, run->directory);
        _exit(EXIT_SUCCESS);
    }
    int result = child < 0 ? error_set_errno(error, "cannot start %s", program) : 0;
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(command);
    free(program);
    return result;
}
