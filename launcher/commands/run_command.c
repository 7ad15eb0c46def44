#include "launcher/commands/run_command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "launcher/commands/commands.h"
#include "reports/reader/completeness.h"

int run_command_main(const struct run_command *command, void *settings, char **argv)
{
    struct error error;
    struct run_request request = {.settings = settings};
    const struct option_row shared[] = {
        {"--output", option_text, &request.output, .letter = 'o'},
        {command->has_formats ? "--format" : NULL, option_text, .field = &request.format},
        {0}};
    bool wants_help;
    char **operands =
        options_parse(OPTIONS_OF_SUBCOMMAND, command->options, shared, argv, &wants_help, &error);
    if (wants_help) {
        fputs(command->help, stdout);
        return EXIT_SUCCESS;
    }
    size_t count = 0;
    while (operands && operands[count])
        count++;
    if (operands && count != 1U + command->takes_two_runs) {
        tell_user("%s takes %s; %.*s", argv[0],
                  command->takes_two_runs ? "two run directories" : "one run directory",
                  (int)strcspn(command->help, "\n"), command->help);
        return EXIT_USAGE;
    }
    if (request.output && strcmp(request.output, "-") == 0)
        request.output = NULL;
    if (!operands || command->check(&request, &error) < 0)
        return command_fail(EXIT_USAGE, &error);
    request.second_run_directory = operands[1];
    memory_refuse_politely();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct run *run = run_open(request.run_directory = operands[0], &error);
    bool succeeded = run && command->perform(&request, run, &error) == 0;
    if (succeeded && run_skipped_remark(run))
        tell_user("%s", run_skipped_remark(run));
    run_close(run);
    return succeeded ? EXIT_SUCCESS : command_fail(EXIT_FAILURE, &error);
}

const char *run_request_suffix(const struct run_request *request)
{
    const char *dot = request->output ? strrchr(request->output, '.') : NULL;
    return dot ? dot + 1 : "";
}
