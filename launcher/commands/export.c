/* lanltrace export RUN [--format FORMAT] [-o FILE] [SELECTION] */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/paths.h"
#include "common/base/progress.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "launcher/commands/selection_options.h"
#include "reports/export/export.h"
#include "reports/reader/completeness.h"

static const char help[] =
    "usage: lanltrace export RUN [--format jsonl|csv|text|perfetto|dxt|darshan|fio] [-o FILE] "
    "[OPTIONS]\n"
    "Prints the calls of all ranks, on one clock.\n\n"
    "  --format FORMAT    default: the ending of FILE if that is a format, else jsonl\n"
    "  -o, --output FILE  instead of standard output; darshan needs it, and fio needs a new or\n"
    "                     empty directory\n" SELECTION_HELP "\n"
    "example:\n"
    "  lanltrace export run1 --ranks 0-3 --call 'p?write.*' --path '\\.h5$' -o writes.csv\n";

struct settings {
    const struct export_format *format;
    struct selection selection;
};

static int check(const struct run_request *request, struct error *error)
{
    struct settings *settings = request->settings;
    if (selection_settle(&settings->selection, error) < 0)
        return -1;
    settings->format = RUN_FORMAT_OF(request, export_format_find, "jsonl", error);
    if (!settings->format)
        return -1;
    enum export_target target = export_format_target(settings->format);
    if (target == TO_STREAM || request->output)
        return 0;
    return error_set(error, target == TO_FILE ? "a Darshan log needs a file: -o FILE"
                                              : "fio's files need a directory: -o DIR");
}

static void say_what_is_missing(const struct run *run)
{
    struct completeness completeness;
    completeness_assess(run, &completeness);
    bool complete = !completeness.missing.count;
    if (!complete)
        tell_user("this run is incomplete:");
    const struct remarks *remarks = complete ? completeness.damaged_records : &completeness.missing;
    for (size_t i = 0; i < remarks->count; i++)
        tell_user(complete ? "%s; no call is lost" : "  %s", remarks->lines[i]);
    for (size_t i = 0; i < completeness.damaged_clocks->count; i++)
        tell_user("%s", completeness.damaged_clocks->lines[i]);
    completeness_release(&completeness);
}

/* These two return how many events they wrote, or -1. */
static int64_t write_directory(const struct run_request *request, const struct run *run,
                               struct error *error)
{
    const struct settings *settings = request->settings;
    const char *directory = request->output;
    if (mkdir(directory, 0777) < 0 && errno != EEXIST)
        return error_set_errno(error, "cannot make %s", directory);
    if (directory_holds_more_than(directory, NULL))
        return error_set(error, "%s is not empty; name a new or empty directory", directory);
    struct progress progress = progress_start("exporting");
    int64_t events = export_run_into(run, settings->format, &settings->selection, directory,
                                     (struct progress_sink){progress_update, &progress});
    if (events < 0)
        error_set_errno(error, "cannot write in %s", directory);
    progress_end(&progress);
    if (events > 0)
        tell_user("run `fio job.fio` in %s; its format cannot hold " FIO_LIMITS, directory);
    else if (!events && selection_takes_all(&settings->selection))
        tell_user("the job read and wrote none of its own files, so fio has nothing to do");
    return events;
}

static int64_t write_file(const struct run_request *request, const struct run *run,
                          struct error *error)
{
    const struct settings *settings = request->settings;
    struct output output;
    if (output_open(&output, request->output, error) < 0)
        return -1;
    /* On a terminal, or in a pipe that may lead to one, the line would mix with the events. */
    bool to_disk = lseek(fileno(output.file), 0, SEEK_CUR) >= 0 && !isatty(fileno(output.file));
    struct progress progress = progress_start("exporting");
    int64_t events =
        export_run(run, settings->format, &settings->selection, output.file,
                   (struct progress_sink){to_disk ? progress_update : NULL, &progress});
    int failure = events < 0 ? errno : 0;
    progress_end(&progress);
    /* A reader that has gone is no failure, and had some events. */
    return output_close(&output, failure, error) < 0 ? -1 : events < 0 ? INT64_MAX : events;
}

static int perform(const struct run_request *request, const struct run *run, struct error *error)
{
    const struct settings *settings = request->settings;
    bool is_directory = export_format_target(settings->format) == TO_DIRECTORY;
    int64_t events = (is_directory ? write_directory : write_file)(request, run, error);
    if (events < 0)
        return -1;
    if (!events && !selection_takes_all(&settings->selection))
        tell_user("no call matches the selection");
    say_what_is_missing(run);
    return 0;
}

int command_export(char **argv)
{
    struct settings settings = {.selection = NOTHING_SELECTED_YET};
    const struct option_row options[] = {SELECTION_OPTIONS(&settings.selection), {0}};
    int status = run_command_main(
        &(struct run_command){help, options, check, perform, .has_formats = true}, &settings, argv);
    selection_release(&settings.selection);
    return status;
}
