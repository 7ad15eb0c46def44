/* lanltrace calls RUN [--format FORMAT] [-o FILE] [--by-rank] [--rank LIST] */
#include <errno.h>

#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "reports/calls/call_list.h"

static const char help[] =
    "usage: lanltrace calls RUN [--format text|ssv|json] [-o FILE] [--by-rank] [--rank LIST]\n"
    "Lists which library function was called from which line, how often and for how long.\n"
    "The job must have been traced with --calls or --count-calls.\n\n"
    "  --format FORMAT    default: the ending of FILE if that is a format, else text\n"
    "  -o, --output FILE  instead of standard output\n"
    "  --by-rank          a list for each rank, in place of one for all together\n"
    "  --rank LIST        only these ranks, as in 0-3,7\n\n"
    "example:\n"
    "  lanltrace --count-calls 'MPI_.*' -o run1 mpirun -n 4 ./app\n"
    "  lanltrace calls run1\n";

struct settings {
    const struct call_list_format *format;
    struct rank_set ranks;
    bool by_rank;
};

static int take_option(void *untyped, int option, const char *value, struct error *error)
{
    struct settings *settings = untyped;
    settings->by_rank |= option == 'b';
    return option == 'r' ? rank_set_parse(&settings->ranks, value, error) : 0;
}

static int check(const struct run_request *request, struct error *error)
{
    struct settings *settings = request->settings;
    const char *suffix = run_request_suffix(request);
    const char *implied = call_list_format_find(suffix, error) ? suffix : "text";
    settings->format = call_list_format_find(request->format ? request->format : implied, error);
    return settings->format ? 0 : -1;
}

static int perform(const struct run_request *request, const struct run *run, struct error *error)
{
    const struct settings *settings = request->settings;
    if (!run->job->logged_functions && !run->job->counted_functions)
        return error_set(error,
                         "%s has no library calls; trace the job again with --calls 'MPI_.*', or "
                         "with --count-calls 'MPI_.*'",
                         request->run_directory);
    if (!run->sites.by_place.count)
        tell_user("the job called no library function that was selected; see its SUMMARY");
    FILE *file = run_output_open(request, error);
    if (!file)
        return -1;
    int result = call_list_write(run, settings->format, &settings->ranks, settings->by_rank, file);
    return run_output_close(request, file, result < 0 ? errno : 0, error);
}

int command_calls(int argc, char **argv)
{
    static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                            {"by-rank", no_argument, NULL, 'b'},
                                            {"rank", required_argument, NULL, 'r'},
                                            RUN_COMMAND_OPTIONS};
    static const struct run_command command = {help, options, take_option, check, perform};
    struct settings settings = {0};
    int status = run_command_main(&command, &settings, argc, argv);
    rank_set_release(&settings.ranks);
    return status;
}
