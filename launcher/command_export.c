/* lanltrace export RUN [--format FORMAT] [-o FILE] */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "launcher/commands.h"
#include "launcher/progress.h"
#include "reports/export/export.h"
#include "reports/run/completeness.h"

static const char usage[] = "usage: lanltrace export RUN [--format jsonl] [-o FILE]";

struct request {
    const char *run_directory;
    const char *output; /* NULL for stdout */
    const struct export_format *format;
    bool help;
};

/* Returns the name of the format, or NULL. */
static const char *parse(struct request *request, int argc, char **argv, struct error *error)
{
    static const struct option options[] = {{"format", required_argument, NULL, 'f'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *format = "jsonl";
    for (int option; (option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
        if (option == 'f')
            format = optarg;
        else if (option == 'o')
            request->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
        else if (option == 'h')
            request->help = true;
        else {
            error_set(error, "%s %s; %s", argv[optind - 1],
                      option == ':' ? "needs a value" : "is not an option", usage);
            return NULL;
        }
    }
    if (argc - optind != 1 && !request->help) {
        error_set(error, "export takes one run directory; %s", usage);
        return NULL;
    }
    request->run_directory = argv[optind];
    return format;
}

static int write_export(const struct run *run, const struct request *request, struct error *error)
{
    const char *name = request->output ? request->output : "to standard output";
    FILE *file = request->output ? fopen(request->output, "we") : stdout;
    if (!file)
        return error_set_errno(error, "cannot write %s", name);
    /* On a terminal, or in a pipe that may lead to one, the line would mix with the events. */
    bool to_disk = lseek(fileno(file), 0, SEEK_CUR) >= 0 && !isatty(fileno(file));
    struct progress progress = progress_start("exporting");
    struct export_destination destination = {file, to_disk ? progress_update : NULL, &progress};
    int failure = request->format->write(run, &destination) < 0 ? errno : 0;
    progress_end(&progress);
    if (fclose(file) != 0 && !failure)
        failure = errno;
    errno = failure;
    /* A reader such as `head` has seen all that it wants. */
    return failure && failure != EPIPE ? error_set_errno(error, "cannot write %s", name) : 0;
}

static void say_what_is_missing(const struct run *run)
{
    struct completeness completeness;
    completeness_assess(run, &completeness);
    bool complete = !completeness.missing.count;
    if (!complete)
        tell_user("this run is incomplete:");
    const struct remarks *remarks =
        complete ? &frame_store_damage(run->store)->places : &completeness.missing;
    for (size_t i = 0; i < remarks->count; i++)
        tell_user(complete ? "%s; no call is lost" : "  %s", remarks->lines[i]);
    completeness_release(&completeness);
}

int command_export(int argc, char **argv)
{
    struct error error;
    struct request request = {0};
    const char *format = parse(&request, argc, argv, &error);
    request.format = format ? export_format_find(format, &error) : NULL;
    if (!request.format) {
        tell_user("%s", error.text);
        return EXIT_USAGE;
    }
    if (request.help) {
        puts(usage);
        return EXIT_SUCCESS;
    }
    signal(SIGPIPE, SIG_IGN);
    struct run *run = run_open(request.run_directory, &error);
    int status = run ? write_export(run, &request, &error) : -1;
    if (status < 0)
        tell_user("%s", error.text);
    else
        say_what_is_missing(run);
    run_close(run);
    return status < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
