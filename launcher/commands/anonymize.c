/* lanltrace anonymize RUN -o NEW [--no-text] */
#include "reports/anonymize/anonymize.h"
#include "common/base/progress.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/run_command.h"
#include "reports/finish/closing_lines.h"
#include "reports/reader/completeness.h"

static const char help[] =
    "usage: lanltrace anonymize RUN -o NEW [--no-text]\n"
    "Makes a copy of a run that can be published. Paths, hosts, users, arguments and symbols are\n"
    "replaced under a key that is not kept. Sizes, offsets and times remain.\n\n"
    "  -o, --output NEW  a new or empty directory\n"
    "  --no-text         leave out the .trace files; `lanltrace finish NEW` adds them\n\n"
    "example:\n"
    "  lanltrace anonymize run1 -o public\n";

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
    struct completeness source;
    completeness_assess(run, &source);
    for (size_t i = 0; i < source.damaged_clocks->count; i++)
        tell_user("%s", source.damaged_clocks->lines[i]);
    completeness_release(&source);

    return run_finish_aloud(request->output, *(bool *)request->settings, error);
}

int command_anonymize(char **argv)
{
    bool render_text = true;
    const struct option_row options[] = {{"--no-text", option_off, .field = &render_text}, {0}};
    return run_command_main(
        &(struct run_command){help, options, check, perform, .has_formats = false}, &render_text,
        argv);
}
