/* lanltrace calls RUN [--format FORMAT] [-o FILE] [--by-rank] [--ranks LIST] */
#include <errno.h>

#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "reports/calls/call_list.h"

static const char help[] =
    "usage: lanltrace calls RUN [--format text|ssv|json] [-o FILE] [--by-rank] [--ranks LIST]\n"
    "Lists which library function was called from which line, how often and for how long.\n"
    "The job must have been traced with --calls or --count-calls.\n\n"
    "  --format FORMAT    default: the ending of FILE if that is a format, else text\n"
    "  -o, --output FILE  instead of standard output\n"
    "  --by-rank          a list for each rank, in place of one for all together\n"
    "  -r, --ranks LIST   only these ranks, as in 0-3,7\n\n"
    "example:\n"
    "  lanltrace --count-calls 'MPI_.*' -o run1 mpirun -n 4 ./app\n"
    "  lanltrace calls run1\n";

struct settings {
    const struct call_list_format *format;
    struct rank_set ranks;
    bool by_rank;
};

static int check(const struct run_request *request, struct error *error)
{
    struct settings *settings = request->settings;
    settings->format = RUN_FORMAT_OF(request, call_list_format_find, "text", error);
    return settings->format ? 0 : -1;
}

static int perform(const struct run_request *request, const struct run *run, struct error *error)
{
    const struct settings *settings = request->settings;
    if (!run_job(run)->logged_functions && !run_job(run)->counted_functions)
        return error_set(error,
                         "%s has no library calls; trace the job again with --calls 'MPI_.*', or "
                         "with --count-calls 'MPI_.*'",
                         request->run_directory);
    if (!run_sites(run)->has_library_calls)
        tell_user("the job called no library function that was selected; see its SUMMARY");
    struct output output;
    if (output_open(&output, request->output, error) < 0)
        return -1;
    int result =
        call_list_write(run, settings->format, &settings->ranks, settings->by_rank, output.file);
    return output_close(&output, result < 0 ? errno : 0, error);
}

int command_calls(char **argv)
{
    struct settings settings = {0};
    const struct option_row options[] = {
        {"--by-rank", option_on, .field = &settings.by_rank}, RANKS_OPTION(&settings.ranks), {0}};
    int status = run_command_main(
        &(struct run_command){help, options, check, perform, .has_formats = true}, &settings, argv);
    rank_set_release(&settings.ranks);
    return status;
}
