/* lanltrace finish RUN */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "aggregator/aggregator.h"
#include "common/base/options.h"
#include "common/format/job.h"
#include "launcher/commands/commands.h"
#include "reports/finish/closing_lines.h"

static const char usage[] = "usage: lanltrace finish RUN";

int command_finish(char **argv)
{
    struct error error;
    bool wants_help;
    char **operands = options_parse(OPTIONS_OF_SUBCOMMAND, NULL, NULL, argv, &wants_help, &error);
    if (!operands)
        return command_fail(EXIT_USAGE, &error);
    if (wants_help) {
        printf("%s\nCompletes a run that was cut off, and renders its text. It can be repeated.\n"
               "Example: lanltrace finish run1\n",
               usage);
        return EXIT_SUCCESS;
    }
    if (!operands[0] || operands[1]) {
        tell_user("finish takes one run directory; %s", usage);
        return EXIT_USAGE;
    }
    signal(SIGXFSZ, SIG_IGN);
    const char *run_directory = operands[0];
    struct job *job = job_load(run_directory, &error);
    if (!job)
        return command_fail(EXIT_FAILURE, &error);
    job_destroy(job);
    /* After a failure here, what has arrived is still worth finishing. */
    int status = aggregator_settle(run_directory, &error) < 0 ? command_fail(EXIT_FAILURE, &error)
                                                              : EXIT_SUCCESS;
    return run_finish_aloud(run_directory, true, &error) < 0 ? command_fail(EXIT_FAILURE, &error)
                                                             : status;
}
