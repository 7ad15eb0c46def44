/* lanltrace compare BEFORE AFTER [--format FORMAT] [-o FILE] */
#include <errno.h>

#include "common/base/progress.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "reports/report/report.h"

static const char help[] =
    "usage: lanltrace compare BEFORE AFTER [--format text|json|html] [-o FILE]\n"
    "Puts two runs side by side: time, findings, phases, files and lines.\n\n"
    "  --format FORMAT    default: the ending of FILE if that is a format, else text\n"
    "  -o, --output FILE  instead of standard output\n\n"
    "example:\n"
    "  lanltrace compare run1 run2\n";

static int check(const struct run_request *request, struct error *error)
{
    const struct report_format **format = request->settings;
    *format = RUN_FORMAT_OF(request, report_format_find, "text", error);
    return *format ? 0 : -1;
}

static int perform(const struct run_request *request, const struct run *before, struct error *error)
{
    const struct report_format *const *format = request->settings;
    struct run *after = run_open(request->second_run_directory, error);
    struct output output;
    int result = after ? output_open(&output, request->output, error) : -1;
    if (result == 0) {
        struct progress progress = progress_start("reading the runs");
        result = report_comparison(before, after, *format, output.file,
                                   (struct progress_sink){progress_update, &progress});
        result = output_close(&output, result < 0 ? errno : 0, error);
    }
    run_close(after);
    return result;
}

int command_compare(char **argv)
{
    const struct report_format *format = NULL;
    const struct option_row options[] = {{0}};
    return run_command_main(&(struct run_command){help, options, check, perform,
                                                  .has_formats = true, .takes_two_runs = true},
                            &format, argv);
}
