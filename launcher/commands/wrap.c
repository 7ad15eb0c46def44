/* What a wrapper does: trace the launcher's line, with options from variables. The job script was
 * not written for lanltrace, so a line that cannot or should not be traced runs as it is. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/version.h"
#include "common/launch/ptrace_check.h"
#include "common/launch/trace_options.h"
#include "launcher/commands/commands.h"
#include "launcher/launch/launch_plan.h"
#include "launcher/launch/wrappers.h"

/* Such as a rank that starts a job of its own: a process can have only one tracer. */
static bool is_traced_by_us(void)
{
    char *link = format_string("/proc/%ld/exe", ptrace_own_tracer());
    char *program = realpath(link, NULL);
    bool ours = program && strcmp(basename(program), TRACER_NAME) == 0;
    free(program);
    free(link);
    return ours;
}

/* A tracer with options was placed by hand, or by us. Without, it only marks the program. */
static bool has_own_tracer(char *const *words)
{
    for (; *words; words++)
        if (strcmp(basename(*words), TRACER_NAME) == 0 && words[1] && strcmp(words[1], "--") != 0)
            return true;
    return false;
}

/* An MPI's mpirun starts its daemons through whichever srun is on PATH. */
static bool is_plumbing(const char *program)
{
    static const char *const names[] = {
        "orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "clock-probe", "lanltrace"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(basename(program), names[i]) == 0)
            return true;
    return false;
}

/* The jobs that are started from the shell of `srun --pty bash` are the ones to trace. */
static bool is_interactive(const struct launch_list *list)
{
    const struct words *options = &list->entries[0].options;
    for (size_t i = 0; i < options->count; i++)
        if (strcmp(options->items[i], "--pty") == 0)
            return true;
    return false;
}

static bool should_trace(char *const *command)
{
    if (is_traced_by_us() || has_own_tracer(command))
        return false;
    struct launch_plan plan;
    struct error error;
    bool understood = launch_plan_init(&plan, command, true, &error) == 0;
    if (!understood && !plan.is_left_to_launcher)
        tell_user("this launch is not traced: %s", error.text);
    bool wanted = understood && !is_plumbing(plan.first_program[0]) && !is_interactive(&plan.list);
    launch_plan_release(&plan);
    return wanted;
}

static int run_untraced(char **command)
{
    execvp(command[0], command);
    int cause = errno;
    tell_user("cannot run the real %s: %s; load your MPI's module too", command[0],
              strerror(cause));
    return cause == ENOENT ? 127 : 126;
}

int wrap_launcher(char **command)
{
    wrappers_leave_path();
    if (!should_trace(command))
        return run_untraced(command);
    struct trace_options options;
    struct error error;
    int status = trace_options_from_variables(&options, command, &error) < 0
                     ? command_fail(EXIT_USAGE, &error)
                     : command_trace(&options);
    trace_options_release(&options);
    return status;
}

int command_wrap(char **argv)
{
    if (argv[1])
        return wrap_launcher(argv + 1);
    tell_user("usage: lanltrace wrap LAUNCHER ARGS...");
    return EXIT_USAGE;
}
