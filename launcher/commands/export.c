/* lanltrace export RUN [--format FORMAT] [-o FILE] [SELECTION] */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/progress.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "reports/export/export.h"
#include "reports/reader/completeness.h"
#include "reports/reader/transfer.h"

static const char help[] =
    "usage: lanltrace export RUN [--format jsonl|csv|text|perfetto|dxt] [-o FILE] [OPTIONS]\n"
    "Prints the calls of all ranks, on one clock.\n\n"
    "  --format FORMAT    default: the ending of FILE if that is a format, else jsonl\n"
    "  -o, --output FILE  instead of standard output\n"
    "  -r, --ranks LIST   only these ranks, such as 0-3,7\n"
    "  --path REGEX       only calls whose absolute path contains a match\n"
    "  --call REGEX       only calls whose whole name matches\n"
    "  --from TIME        only calls that start then or later, in seconds since the run's start;\n"
    "                     or with a unit, such as 250ms\n"
    "  --to TIME          only calls that start before then\n\n"
    "example:\n"
    "  lanltrace export run1 --ranks 0-3 --call 'p?write.*' --path '\\.h5$' -o writes.csv\n";

struct settings {
    const struct export_format *format;
    struct selection selection;
};

static int take_time(const struct option_row *option, const char *value, struct error *error)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"", SECOND_NS}, {"s", SECOND_NS}, {"ms", MILLISECOND_NS}, {"us", 1000}, {"ns", 1}};
    char *unit;
    long double amount = strtold(value, &unit);
    for (size_t i = 0; unit != value && amount >= 0 && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0) {
            *(int64_t *)option->field = llroundl(fminl(amount * units[i].ns, QUANTITY_LIMIT));
            return 0;
        }
    }
    return error_set(error,
                     "%s \"%s\" is not a time since the run's start; write one like 1.5 or 250ms",
                     option->name, value);
}

static int take_pattern(const struct option_row *option, const char *value,
                        enum pattern_scope scope, struct error *error)
{
    struct pattern **pattern = option->field;
    if (*pattern)
        return error_set(error, "%s is given twice; join the two with |", option->name);
    *pattern = pattern_create(value, scope, error);
    return *pattern ? 0 : error_add_context(error, "%s", option->name);
}

static int take_path(const struct option_row *option, const char *value, struct error *error)
{
    return take_pattern(option, value, PATTERN_ANYWHERE, error);
}

static int take_call(const struct option_row *option, const char *value, struct error *error)
{
    return take_pattern(option, value, PATTERN_WHOLE_NAME, error);
}

static int check(const struct run_request *request, struct error *error)
{
    struct settings *settings = request->settings;
    if (settings->selection.to < 0) /* not given */
        settings->selection.to = 0;
    else if (settings->selection.to <= settings->selection.from)
        return error_set(error, "--to must be later than --from");
    settings->format = RUN_FORMAT_OF(request, export_format_find, "jsonl", error);
    return settings->format ? 0 : -1;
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

static int perform(const struct run_request *request, const struct run *run, struct error *error)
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
    if (output_close(&output, failure, error) < 0)
        return -1;
    if (!events && !selection_takes_all(&settings->selection))
        tell_user("no call matches the selection");
    say_what_is_missing(run);
    return 0;
}

int command_export(char **argv)
{
    struct settings settings = {.selection.to = -1};
    const struct option_row options[] = {RANKS_OPTION(&settings.selection.ranks),
                                         {"--path", take_path, .field = &settings.selection.path},
                                         {"--call", take_call, .field = &settings.selection.call},
                                         {"--from", take_time, .field = &settings.selection.from},
                                         {"--to", take_time, .field = &settings.selection.to},
                                         {0}};
    int status = run_command_main(
        &(struct run_command){help, options, check, perform, .has_formats = true}, &settings, argv);
    selection_release(&settings.selection);
    return status;
}
