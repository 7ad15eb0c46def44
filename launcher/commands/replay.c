/* [LAUNCHER ...] lanltrace replay RUN --into DIR [--fast] */
#include <stdio.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/options.h"
#include "launcher/commands/commands.h"
#include "replay/replay.h"

#define USAGE "usage: lanltrace replay RUN --into DIR [--fast]"

static const char help[] = USAGE
    "\n"
    "Makes the job's file calls again, with its computing time and its waits, and compares the\n"
    "times. Alone it plays all ranks on this host; under a launcher, one rank each.\n\n"
    "  --into DIR  new or empty; the file /a/b becomes DIR/a/b, and nothing else is touched\n"
    "  --fast      leave out the computing time, and keep only the order\n\n"
    "example:\n"
    "  mpirun -n 64 lanltrace replay run1 --into /new-storage/trial\n";

int command_replay(char **argv)
{
    struct replay_request request = {0};
    const struct option_row options[] = {{"--into", option_text, .field = &request.directory},
                                         {"--fast", option_on, .field = &request.is_fast},
                                         {0}};
    struct error error;
    bool wants_help;
    char **operands =
        options_parse(OPTIONS_OF_SUBCOMMAND, options, NULL, argv, &wants_help, &error);
    if (wants_help) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    if (!operands)
        return command_fail(EXIT_USAGE, &error);
    if (!operands[0] || operands[1] || !request.directory) {
        tell_user("replay takes one run directory, and a directory to go into; " USAGE);
        return EXIT_USAGE;
    }
    request.run_directory = operands[0];
    memory_refuse_politely();
    if (replay(&request, &error) == 0)
        return EXIT_SUCCESS;
    return *error.text ? command_fail(EXIT_FAILURE, &error) : EXIT_FAILURE;
}
