/* Checks of the kernel's policies and of limits. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/launch/ptrace_check.h"
#include "common/wire/spool.h"
#include "launcher/doctor/checks.h"
#include "reports/text/amounts.h"

enum {
    /* The launcher takes about four for each rank of its host, the aggregator one for each rank. */
    DESCRIPTORS_ADVISED = 4096,
    PROCESSES_ADVISED = 1024,
    SPOOL_BYTES_ADVISED = 1 << 30,
};

/* The word in a file of /proc or /sys, or "". */
static void read_word(const char *path, char word[static 32])
{
    FILE *file = fopen(path, "re");
    if (!file || fscanf(file, "%31s", word) != 1)
        *word = '\0';
    if (file)
        fclose(file);
}

enum verdict examine_ptrace(struct examination *examination)
{
    if (ptrace_check(&examination->finding) < 0)
        return VERDICT_PROBLEM;
    long scope = ptrace_yama_scope();
    if (scope == 0 || geteuid() == 0)
        return CONCLUDE(examination, VERDICT_OK, "allowed");
    return CONCLUDE(examination, VERDICT_WARNING,
                    "kernel.yama.ptrace_scope is %ld: jobs can be traced, but `lanltrace stacks` "
                    "cannot attach to one that was started without lanltrace\n"
                    "to allow that, as root: sysctl kernel.yama.ptrace_scope=0",
                    scope);
}

/* Returns 0 or an errno. A filter cannot be removed, so a child takes it. */
static int try_filter(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    int status;
    pid_t child = fork();
    if (child == 0) {
        bool taken = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                     syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                             &(struct sock_fprog){1, &allow}) == 0;
        _exit(taken ? 0 : errno);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

enum verdict examine_seccomp(struct examination *examination)
{
    struct utsname system;
    uname(&system);
    int cause = try_filter();
    if (!cause)
        return CONCLUDE(examination, VERDICT_OK, "Linux %s takes filters", system.release);
    return CONCLUDE(examination, VERDICT_PROBLEM,
                    "Linux %s refuses a filter: %s\n"
                    "use Linux 4.17 or later with CONFIG_SECCOMP_FILTER; in a container, allow the "
                    "calls seccomp and prctl",
                    system.release, strerror(cause));
}

enum verdict examine_descriptor_limit(struct examination *examination)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max >= DESCRIPTORS_ADVISED)
        return CONCLUDE(examination, VERDICT_OK, "the hard limit is %lu", limit.rlim_max);
    return CONCLUDE(examination, VERDICT_WARNING,
                    "the hard limit is %lu, and the aggregator needs one for each rank\n"
                    "raise nofile to %d or more in /etc/security/limits.conf and the batch system",
                    limit.rlim_max, DESCRIPTORS_ADVISED);
}

enum verdict examine_process_limit(struct examination *examination)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NPROC, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        return CONCLUDE(examination, VERDICT_OK, "no limit");
    if (limit.rlim_cur >= PROCESSES_ADVISED)
        return CONCLUDE(examination, VERDICT_OK, "the limit is %lu", limit.rlim_cur);
    return CONCLUDE(examination, VERDICT_WARNING,
                    "the limit is %lu, and each rank's tracer counts as two\n"
                    "raise it: ulimit -u %d",
                    limit.rlim_cur, PROCESSES_ADVISED);
}

enum verdict examine_spool(struct examination *examination)
{
    static const char remedy[] = "set TMPDIR to node-local storage with 1 GiB or more free";
    const char *root = spool_root(0);
    struct statvfs space;
    if (access(root, W_OK | X_OK) < 0 || statvfs(root, &space) < 0)
        return CONCLUDE(examination, VERDICT_WARNING, "cannot write in %s: %s\n%s", root,
                        strerror(errno), remedy);
    uint64_t bytes = (uint64_t)space.f_bavail * space.f_frsize;
    if (bytes >= SPOOL_BYTES_ADVISED)
        return CONCLUDE(examination, VERDICT_OK, "%s free in %s", sized(bytes).text, root);
    return CONCLUDE(examination, VERDICT_WARNING,
                    "only %s free in %s, where records wait while the aggregator is away\n%s",
                    sized(bytes).text, root, remedy);
}

enum verdict examine_clock(struct examination *examination)
{
    char source[32];
    read_word("/sys/devices/system/clocksource/clocksource0/current_clocksource", source);
    if (strcmp(source, "hpet") != 0 && strcmp(source, "acpi_pm") != 0)
        return CONCLUDE(examination, VERDICT_OK, "the source is %s", *source ? source : "hidden");
    return CONCLUDE(examination, VERDICT_WARNING,
                    "the source is %s, which is slow to read, and each call reads it twice\n"
                    "look in dmesg for why the kernel gave up a faster one",
                    source);
}
