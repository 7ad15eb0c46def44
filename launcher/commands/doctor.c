/* lanltrace doctor [LAUNCHER] */
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/options.h"
#include "common/wire/spool.h"
#include "launcher/commands/commands.h"
#include "launcher/doctor/checks.h"
#include "launcher/launch/wrappers.h"

static const char help[] =
    "usage: lanltrace doctor [LAUNCHER]\n"
    "Checks that this host can trace jobs, and says how to mend what it cannot do.\n"
    "Starts no job. The status is 1 if there is a problem, and 0 if there are only warnings.\n"
    "Example: srun -N 1 lanltrace doctor mpiexec\n";

static const struct check {
    const char *name;
    enum verdict (*examine)(struct examination *examination);
} checks[] = {
    {"ptrace", examine_ptrace},
    {"seccomp", examine_seccomp},
    {"fast path", examine_fast_path},
    {"clock", examine_clock},
    {"descriptors", examine_descriptor_limit},
    {"processes", examine_process_limit},
    {"spool", examine_spool},
    {"launcher", examine_launcher},
    {"mpicc", examine_compiler},
};

static void print_finding(const char *name, enum verdict verdict, char *finding)
{
    static const char *const labels[] = {"ok", "warning", "PROBLEM"};
    printf("%-8s %-12s %s\n", labels[verdict], name, strsep(&finding, "\n"));
    while (finding)
        printf("%-21s %s\n", "", strsep(&finding, "\n"));
    fflush(stdout);
}

static char *make_scratch(void)
{
    for (int i = 0; i < SPOOL_ROOTS; i++) {
        char *path = format_string("%s/lanltrace-doctor.XXXXXX", spool_root(i));
        if (mkdtemp(path))
            return path;
        free(path);
    }
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

int command_doctor(char **argv)
{
    bool wants_help;
    char **operands =
        options_parse(OPTIONS_OF_SUBCOMMAND, NULL, NULL, argv, &wants_help, &(struct error){""});
    if (wants_help) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    if (!operands || (operands[0] && operands[1])) {
        tell_user("doctor takes at most the name of a launcher; see lanltrace doctor --help");
        return EXIT_USAGE;
    }
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN); /* or `head` would leave the scratch directory behind */
    wrappers_leave_path();
    char *scratch = make_scratch();
    struct examination examination = {.launcher = operands[0], .scratch = scratch};
    bool has_problem = false;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        enum verdict verdict = checks[i].examine(&examination);
        print_finding(checks[i].name, verdict, examination.finding.text);
        has_problem |= verdict == VERDICT_PROBLEM;
    }
    if (scratch)
        nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(scratch);
    return has_problem ? EXIT_FAILURE : EXIT_SUCCESS;
}
