/* `lanltrace LAUNCHER ...` and `lanltrace -- PROGRAM ...`: all that can be refused is refused here,
 * before anything is created or started. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/shell_quote.h"
#include "common/format/run_directory.h"
#include "common/launch/ptrace_check.h"
#include "common/launch/trace_options.h"
#include "launcher/commands/commands.h"
#include "launcher/launch/containers.h"
#include "launcher/launch/identify.h"
#include "launcher/launch/supervisor.h"
#include "launcher/launch/traced_run.h"
#include "launcher/launch/tracer_words.h"
#include "launcher/launch/wrappers.h"

enum {
    APP_NAME_MAX = 64,
};

static int check_command(const struct trace_options *options, struct error *error)
{
    const char *first = options->command[0];
    if (!first)
        return error_set(error, "there is no command to trace; see --help");
    if (!options->after_dashes && !is_launcher_name(first))
        return error_set(
            error,
            "%s is neither a subcommand nor a launcher (such as mpirun, srun or torchrun); "
            "to trace it as one program, write: lanltrace -- %s ...",
            first, first);
    for (size_t i = 0; i < options->run.described.count; i++)
        if (access(options->run.described.items[i], F_OK) < 0)
            tell_user("--dir %s: %s; dirinfo will look again after the job",
                      options->run.described.items[i], strerror(errno));
    return 0;
}

/* The first of STEM, STEM-2, STEM-3... that is free. With `claim`, mkdir settles the race. */
static char *choose_free_name(const char *stem, bool claim)
{
    int length = strlen(stem);
    while (length > 1 && stem[length - 1] == '/')
        length--;
    char *name = copy_string(stem);
    struct stat status;
    for (int next = 2; claim ? mkdir(name, 0700) < 0 && errno == EEXIST : lstat(name, &status) == 0;
         next++) {
        free(name);
        name = format_string("%.*s-%d", length, stem, next);
    }
    return name;
}

static char *choose_name(const struct trace_options *options, const char *program, bool claim)
{
    if (options->run.directory)
        return options->numbers_run_directory ? choose_free_name(options->run.directory, claim)
                                              : copy_string(options->run.directory);
    char date[32];
    struct tm local;
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    char *stem = format_string("lanltrace-%.*s-%s", APP_NAME_MAX, basename(program), date);
    char *name = choose_free_name(stem, claim);
    free(stem);
    return name;
}

/* Settles the run directory's name, and with it the job's command. */
static int compose(struct traced_run *run, const struct trace_options *options,
                   const struct words *settings, bool claim, struct error *error)
{
    free(run->name);
    free(run->directory);
    traced_launch_release(&run->launch);
    run->name = choose_name(options, run->plan.first_program[0], claim);
    run->directory = path_join(run->job->directory, run->name);

    struct words tracer = {0};
    words_add_all(&tracer, settings->items);
    tracer_words_add_value(&tracer, "--job", run->job->id);
    tracer_words_add_value(&tracer, "--output", run->directory);
    if (!run->plan.launcher)
        words_add(&tracer, "--alone");
    else if (supervisor_user_descriptor_limit())
        words_take(&tracer,
                   format_string("--descriptor-limit=%ld", supervisor_user_descriptor_limit()));
    int result =
        launch_command_trace(&run->plan, tracer.items, run->directory, &run->launch, error);
    words_release(&tracer);
    return result;
}

/* -dbg=ltrace stands for --calls 'MPI_.*', unless the user has chosen functions. */
static void add_calls_of_hook(struct traced_run *run, struct words *settings)
{
    for (size_t i = 0; i < run->plan.list.count && !run->job->logged_functions; i++) {
        if (run->plan.list.entries[i].wants_mpi_calls) {
            run->job->logged_functions = copy_string("MPI_.*");
            tracer_words_add_value(settings, "--calls", run->job->logged_functions);
        }
    }
}

static int check_everything(struct traced_run *run, const struct trace_options *options,
                            struct words *settings, struct error *error)
{
    if (run->job->directory[0] != '/')
        return error_set(error, "the working directory has been removed; change to another");
    if (check_command(options, error) < 0 ||
        tracer_words_add_settings(settings, &options->capture, &options->run.watch, error) < 0 ||
        launch_plan_init(&run->plan, options->command, !options->after_dashes, error) < 0)
        return -1;
    add_calls_of_hook(run, settings);
    run->job->ranks = launch_plan_ranks(&run->plan);
    if (compose(run, options, settings, false, error) < 0)
        return -1;
    /* A name of our choosing is not ours yet: if another run has just taken it, we go on. */
    bool is_fixed = options->run.directory && !options->numbers_run_directory;
    if ((is_fixed ? run_directory_check : run_directory_check_parent)(run->name, error) < 0)
        return -1;
    containers_warn(&run->plan, settings->items[0], run->directory);
    return options->dry_run ? 0 : ptrace_check(error);
}

static void print_launch(const struct traced_launch *launch)
{
    char *line = shell_join(launch->command.items);
    puts(line);
    free(line);
    for (size_t i = 0; i < launch->file_paths.count; i++) {
        char *path = shell_quote(launch->file_paths.items[i]);
        printf("# %s would hold:\n", path);
        free(path);
        for (const char *text = launch->file_texts.items[i]; *text; text = strchr(text, '\n') + 1)
            printf("#   %.*s\n", (int)strcspn(text, "\n"), text);
    }
}

int command_trace(const struct trace_options *options)
{
    supervisor_begin();
    wrappers_leave_path();
    if (options->command[0] && is_launcher_name(options->command[0]) &&
        is_wrapper(options->command[0]))
        options->command[0] = basename(options->command[0]);
    struct traced_run run = {.settings = &options->run,
                             .probe_clocks = options->probe_clocks,
                             .job = job_create(options->command, &options->capture)};
    struct words settings = {0};
    struct error error;
    int status = EXIT_SUCCESS, wait_status = -1;

    int result = check_everything(&run, options, &settings, &error);
    if (result == 0 && options->dry_run)
        print_launch(&run.launch);
    else if (result == 0 && (result = compose(&run, options, &settings, true, &error)) == 0)
        result = wait_status = traced_run_perform(&run, &error);
    if (result < 0)
        status =
            command_fail(run.plan.refusal_status ? run.plan.refusal_status : EXIT_USAGE, &error);

    words_release(&settings);
    traced_run_release(&run);
    if (wait_status >= 0)
        supervisor_exit_like(wait_status);
    return status;
}
