/* lanltrace anonymize RUN -o NEW [--no-text] */
#include "reports/anonymize/anonymize.h"
#include "common/base/progress.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "reports/finish/closing_lines.h"

static const char help[] =
    "usage: lanltrace anonymize RUN -o NEW [--no-text]\n"
    "Makes a copy of a run that can be published. Paths, hosts, users, arguments and symbols are\n"
    "replaced under a key that is not kept. Sizes, offsets and times remain.\n\n"
    "  -o, --output NEW  a new or empty directory\n"
    "  --no-text         leave out the .trace files; `lanltrace finish NEW` adds them\n\n"
    "example:\n"
    "  lanltrace anonymize run1 -o public\n";

static int take_option(void *settings, int option, const char *value, struct error *error)
{
    (void)option, (void)value, (void)error;
    ((struct finish_settings *)settings)->render_text = false;
    return 0;
}

static int check(const struct run_request *request, struct error *error)
{
    return request->output ? 0
                           : error_set(error, "anonymize needs a directory for the copy: -o NEW");
}

static int perform(const struct run_request *request, const struct run *run, struct error *error)
{
    struct progress progress = progress_start("anonymising");
    int result = anonymize_run(run, request->run_directory, request->output,
                               (struct progress_sink){progress_update, &progress}, error);
    progress_end(&progress);
    if (result < 0)
        return -1;
    for (size_t i = 0; i < run->clock_damage.count; i++)
        tell_user("%s", run->clock_damage.lines[i]);

    struct finish_settings *settings = request->settings;
    struct run_totals totals;
    progress = progress_start("writing the run");
    *settings = (struct finish_settings){settings->render_text, progress_update, &progress};
    result = run_finish(request->output, settings, &totals, error);
    progress_end(&progress);
    if (result == 0)
        print_closing_lines(request->output, &totals);
    run_totals_release(&totals);
    return result;
}

int command_anonymize(int argc, char **argv)
{
    static const struct option options[] = {{"no-text", no_argument, NULL, 'n'},
                                            RUN_COMMAND_OPTIONS};
    static const struct run_command command = {help, options, take_option, check, perform};
    return run_command_main(&command, &(struct finish_settings){.render_text = true}, argc, argv);
}
