#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/version.h"
#include "common/launch/trace_options.h"
#include "launcher/commands/commands.h"
#include "launcher/launch/identify.h"
#include "launcher/mpich1/relay.h"

static const struct subcommand {
    const char *name;
    int (*run)(char **argv);
    const char *arguments; /* for --help; NULL hides an internal subcommand */
    const char *purpose;
} subcommands[] = {
    {"filter", command_filter, "[--filter REGEX | --filter-file FILE]",
     "print the default filter file, or the calls selected"},
    {"doctor", command_doctor, "[LAUNCHER]", "check this host and say how to mend it"},
    {"finish", command_finish, "RUN", "complete a run that was cut off, and render its text"},
    {"report", command_report, "RUN [--format text|json|html] [-o FILE]",
     "say what the I/O cost, from which lines, and what to change"},
    {"compare", command_compare, "BEFORE AFTER [--format text|json|html] [-o FILE]",
     "put two runs side by side"},
    {"export", command_export, "RUN [--format jsonl|csv|text|perfetto|dxt|darshan|fio] [-o FILE]",
     "print the calls of all ranks, on one clock"},
    {"replay", command_replay, "RUN --into DIR [--fast]",
     "make the job's file calls again, on other storage"},
    {"calls", command_calls, "RUN [--format text|ssv|json] [-o FILE]",
     "list the library and MPI calls by source line"},
    {"anonymize", command_anonymize, "RUN -o NEW", "make a copy of a run that can be published"},
    {"stacks", command_stacks, "RUN|LAUNCHER_PID [-o DIR]",
     "show where every rank of a running job is"},
    {"queues", command_queues, "RUN|LAUNCHER_PID",
     "show its pending MPI messages, and any deadlock"},
    {"ps", command_ps, "RUN|LAUNCHER_PID", "list the ranks of a running job"},
    {"kill", command_kill, "RUN|LAUNCHER_PID [--ranks LIST] [--signal SIGNAL]", "signal them"},
    {"aggregate", command_aggregate, NULL, NULL},
    {"wrap", command_wrap, NULL, NULL},
    {"p4", command_p4, NULL, NULL},
    {0},
};

static void print_help(FILE *out)
{
    fputs("Records the I/O of every process of a parallel job, on one clock.\n"
          "\n"
          "usage:\n"
          "  lanltrace [OPTIONS] LAUNCHER ARGS...\n"
          "      trace a job (mpirun, mpiexec, srun, aprun)\n"
          "  lanltrace [OPTIONS] -- PROGRAM ARGS...\n"
          "      trace one program\n"
          "  LAUNCHER ARGS... lanltrace-tracer [OPTIONS] -- PROGRAM ARGS...\n"
          "      trace a job under any launcher, placing the tracer by hand\n",
          out);
    for (const struct subcommand *command = subcommands; command->name; command++)
        if (command->arguments)
            fprintf(out, "  lanltrace %s %s\n      %s\n", command->name, command->arguments,
                    command->purpose);
    fprintf(out,
            "\n"
            "options:\n"
            "%s"
            "  --dry-run               print the command that would run, and create nothing\n"
            "\n"
            "example:\n"
            "  lanltrace -o run1 mpirun -n 4 ./app input.dat\n"
            "  less run1/SUMMARY\n",
            trace_options_help);
}

static int dispatch(int argc, char **argv)
{
    if (argc && is_launcher_name(argv[0])) {
        argv[0] = basename(argv[0]);
        return wrap_launcher(argv);
    }
    if (argc && strcmp(basename(argv[0]), RELAY_CLIENT_NAME) == 0)
        return relay_client_main(argv);
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    for (const struct subcommand *command = subcommands; command->name; command++)
        if (strcmp(argv[1], command->name) == 0)
            return command->run(argv + 1);

    struct trace_options options;
    struct error error;
    int status = EXIT_SUCCESS;
    if (trace_options_parse(&options, argv, &error) < 0)
        status = command_fail(EXIT_USAGE, &error);
    else if (options.help)
        print_help(stdout);
    else if (options.version)
        puts("lanltrace " LANLTRACE_VERSION);
    else
        status = command_trace(&options);
    trace_options_release(&options);
    return status;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        tell_user("cannot write to stdout: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
