#include "common/launch/ptrace_check.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* The number after `label` at the start of a line, or 0. */
static long read_setting(const char *path, const char *label)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    long value = 0;
    for (char line[256]; !value && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            value = strtol(line + strlen(label), NULL, 10);
    fclose(file);
    return value;
}

long ptrace_yama_scope(void)
{
    return read_setting("/proc/sys/kernel/yama/ptrace_scope", "");
}

long ptrace_own_tracer(void)
{
    return read_setting("/proc/self/status", "TracerPid:");
}

int ptrace_explain_denial(int cause, struct error *error)
{
    long scope = ptrace_yama_scope();
    long tracer = ptrace_own_tracer();
    if (tracer)
        return error_set(error,
                         "cannot use ptrace: process %ld already traces us, and a process can have "
                         "only one tracer; run lanltrace outside that debugger or tracer",
                         tracer);
    if (scope > 1)
        return error_set(error,
                         "kernel.yama.ptrace_scope is %ld, which forbids ptrace; it must be 0 or 1 "
                         "(as root: sysctl kernel.yama.ptrace_scope=1%s)",
                         scope, scope > 2 ? ", in /etc/sysctl.d and after a reboot" : "");
    return error_set(
        error,
        "cannot use ptrace: %s; a seccomp profile or security module forbids it. Allow "
        "it, in a container with --cap-add=SYS_PTRACE",
        strerror(cause));
}

int ptrace_check(struct error *error)
{
    int ends[2];
    if (pipe(ends) < 0)
        return error_set_errno(error, "cannot make a pipe");
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        _exit(read(ends[0], &(char){0}, 1) != 0); /* until we are gone, at the latest */
    }
    int result = 0;
    if (child < 0) {
        result = error_set_errno(error, "cannot start a process");
    } else {
        if (ptrace(PTRACE_SEIZE, child, NULL, NULL) < 0)
            result = ptrace_explain_denial(errno, error);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    close(ends[0]);
    close(ends[1]);
    return result;
}
