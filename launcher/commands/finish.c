/* lanltrace finish RUN */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "aggregator/aggregator.h"
#include "common/base/progress.h"
#include "common/format/job.h"
#include "launcher/commands/commands.h"
#include "reports/finish/closing_lines.h"

static const char usage[] = "usage: lanltrace finish RUN";

/* A failure is told, and what has arrived is still worth finishing. */
static bool collect_records(const char *run_directory)
{
    struct error error;
    bool collected = aggregator_settle(run_directory, &error) == 0;
    if (!collected)
        tell_user("%s", error.text);
    return collected;
}

static bool write_files(const char *run_directory)
{
    struct error error;
    struct run_totals totals;
    struct progress progress = progress_start("writing the run");
    struct finish_settings settings = {true, progress_update, &progress};
    bool written = run_finish(run_directory, &settings, &totals, &error) == 0;
    progress_end(&progress);
    if (written)
        print_closing_lines(run_directory, &totals);
    else
        tell_user("%s", error.text);
    run_totals_release(&totals);
    return written;
}

int command_finish(int argc, char **argv)
{
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        printf("%s\nCompletes a run that was cut off, and renders its text. It can be repeated.\n"
               "Example: lanltrace finish run1\n",
               usage);
        return EXIT_SUCCESS;
    }
    bool after_dashes = argc > 1 && strcmp(argv[1], "--") == 0;
    if (argc != 2 + after_dashes || (!after_dashes && argv[1][0] == '-')) {
        tell_user("finish takes one run directory; %s", usage);
        return EXIT_USAGE;
    }
    const char *run_directory = argv[argc - 1];
    struct error error;
    struct job *job = job_load(run_directory, &error);
    if (!job) {
        tell_user("%s", error.text);
        return EXIT_FAILURE;
    }
    job_destroy(job);
    bool collected = collect_records(run_directory);
    return write_files(run_directory) && collected ? EXIT_SUCCESS : EXIT_FAILURE;
}
