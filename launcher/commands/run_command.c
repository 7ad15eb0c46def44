#include "launcher/commands/run_command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "launcher/commands/commands.h"

static int refuse(const struct run_command *command, const char *word, const char *fault,
                  struct error *error)
{
    return error_set(error, "%s %s; %.*s", word, fault, (int)strcspn(command->help, "\n"),
                     command->help);
}

/* Returns 1 if help is asked for. */
static int parse(const struct run_command *command, struct run_request *request, int argc,
                 char **argv, struct error *error)
{
    for (int option; (option = getopt_long(argc, argv, ":o:h", command->options, NULL)) != -1;) {
        if (option == 'h')
            return 1;
        if (option == ':' || option == '?')
            return refuse(command, argv[optind - 1],
                          option == ':' ? "needs a value" : "is not an option", error);
        if (option == 'o')
            request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        else if (option == 'f')
            request->format = optarg;
        else if (command->take_option(request->settings, option, optarg, error) < 0)
            return -1;
    }
    if (argc - optind != 1)
        return refuse(command, argv[0], "takes one run directory", error);
    request->run_directory = argv[optind];
    return command->check(request, error);
}

int run_command_main(const struct run_command *command, void *settings, int argc, char **argv)
{
    struct error error;
    struct run_request request = {.settings = settings};
    int result = parse(command, &request, argc, argv, &error);
    if (result > 0) {
        fputs(command->help, stdout);
        return EXIT_SUCCESS;
    }
    int status = EXIT_USAGE;
    if (result == 0) {
        signal(SIGPIPE, SIG_IGN);
        struct run *run = run_open(request.run_directory, &error);
        status = run && command->perform(&request, run, &error) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
        run_close(run);
    }
    if (status != EXIT_SUCCESS)
        tell_user("%s", error.text);
    return status;
}

const char *run_request_suffix(const struct run_request *request)
{
    const char *dot = request->output ? strrchr(request->output, '.') : NULL;
    return dot ? dot + 1 : "";
}

FILE *run_output_open(const struct run_request *request, struct error *error)
{
    FILE *file = request->output ? fopen(request->output, "we") : stdout;
    if (!file)
        error_set_errno(error, "cannot write %s", request->output);
    return file;
}

int run_output_close(const struct run_request *request, FILE *file, int failure,
                     struct error *error)
{
    if (fflush(file) != 0 && !failure)
        failure = errno;
    clearerr(file);
    if (file != stdout && fclose(file) != 0 && !failure)
        failure = errno;
    /* A reader such as `head` has seen all that it wants. */
    if (!failure || failure == EPIPE)
        return 0;
    errno = failure;
    return error_set_errno(error, "cannot write %s",
                           request->output ? request->output : "to standard output");
}
