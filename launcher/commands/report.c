/* lanltrace report RUN [--format FORMAT] [-o FILE] [OPTIONS] */
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/progress.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "launcher/commands/selection_options.h"
#include "reports/report/report.h"

static const char help[] =
    "usage: lanltrace report RUN [--format text|json|html] [-o FILE] [OPTIONS]\n"
    "Says what the job's I/O cost, when, from which lines, and what is worth changing.\n\n"
    "  --format FORMAT    default: the ending of FILE if that is a format, else text\n"
    "  -o, --output FILE  instead of standard output\n"
    "  --top N|all        list and describe this many of the busiest files and "
    "ranks\n" SELECTION_HELP
    "  --app-path REGEX   count files whose path contains a match as the app's, even if they\n"
    "                     lie where libraries and the system's files do\n\n"
    "example:\n"
    "  lanltrace report run1 -o report.html\n";

struct settings {
    const struct report_format *format;
    size_t top;
    struct scope scope;
};

static int take_top(const struct option_row *option, const char *value, struct error *error)
{
    char *end;
    long long count = strtoll(value, &end, 10);
    if (strcasecmp(value, "all") == 0)
        *(size_t *)option->field = SIZE_MAX;
    else if (count > 0 && !*end)
        *(size_t *)option->field = count;
    else
        return error_set(error, "--top \"%s\" is neither a number above 0 nor \"all\"", value);
    return 0;
}

static int check(const struct run_request *request, struct error *error)
{
    struct settings *settings = request->settings;
    if (selection_settle(&settings->scope.selection, error) < 0)
        return -1;
    settings->scope.lists_every_file = settings->top == SIZE_MAX;
    settings->format = RUN_FORMAT_OF(request, report_format_find, "text", error);
    return settings->format ? 0 : -1;
}

static int perform(const struct run_request *request, const struct run *run, struct error *error)
{
    const struct settings *settings = request->settings;
    struct output output;
    if (output_open(&output, request->output, error) < 0)
        return -1;
    struct progress progress = progress_start("reading the run");
    int result = report_run(run, &settings->scope, settings->format, settings->top, output.file,
                            (struct progress_sink){progress_update, &progress});
    return output_close(&output, result < 0 ? errno : 0, error);
}

int command_report(char **argv)
{
    struct settings settings = {.scope.selection = NOTHING_SELECTED_YET};
    const struct option_row options[] = {
        {"--top", take_top, .field = &settings.top},
        {"--app-path", option_path_pattern, .field = &settings.scope.app_path},
        SELECTION_OPTIONS(&settings.scope.selection),
        {0}};
    int status = run_command_main(
        &(struct run_command){help, options, check, perform, .has_formats = true}, &settings, argv);
    selection_release(&settings.scope.selection);
    pattern_destroy(settings.scope.app_path);
    return status;
}
