/* lanltrace p4 RSH HEAD -p4pg FILE -p4wd DIR [TRACER SETTINGS... --] PROGRAM ARGS...
 * The launcher behind the hook for MPICH-1. It starts rank 0, on HEAD unless that is empty, and
 * sees to it that the ranks which rank 0 starts get the tracer too. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/shell_quote.h"
#include "common/base/version.h"
#include "launcher/commands/commands.h"
#include "launcher/launch/supervisor.h"
#include "launcher/mpich1/relay.h"

enum {
    ARGUMENT_RSH = 1,
    ARGUMENT_HEAD,
    ARGUMENT_OPTIONS,
    OPTION_WORDS = 4,
    ARGUMENT_COMMAND = ARGUMENT_OPTIONS + OPTION_WORDS,
};

struct p4_job {
    const char *rsh;
    char *const *options; /* -p4pg FILE -p4wd DIR */
    char *const *tracer;
    size_t tracer_words; /* 0 for the clock probe */
    char *const *program;
    long ranks;
};

/* Lines are HOST COUNT PROGRAM. The first line's count leaves out rank 0. */
static long count_ranks(const char *procgroup)
{
    FILE *file = fopen(procgroup, "re");
    long ranks = 1, count;
    for (char line[1024], first; file && fgets(line, sizeof line, file);)
        if (sscanf(line, " %c", &first) == 1 && first != '#' &&
            sscanf(line, "%*s %ld", &count) == 1)
            ranks += count;
    if (file)
        fclose(file);
    return ranks;
}

static struct words tracer_of_rank(const struct p4_job *job, const char *rank)
{
    struct words words = {0};
    if (job->tracer_words) {
        words_add_range(&words, job->tracer, job->tracer_words);
        words_take(&words, format_string("--rank=%s", rank));
        words_take(&words, format_string("--ranks=%ld", job->ranks));
        words_add(&words, "--");
    }
    return words;
}

/* The arguments are HOST [-l USER] -n PROGRAM ... \-p4rmrank RANK, for the remote shell. */
static struct words rewrite_rsh(const void *context, char *const *arguments)
{
    const struct p4_job *job = context;
    struct words command = {0};
    words_add(&command, job->rsh);
    char *const *word = arguments;
    while (word[1] && strcmp(*word, "-n") != 0)
        words_add(&command, *word++);
    words_add(&command, *word++);

    const char *rank = NULL;
    for (char *const *later = word; *later; later++)
        if (strcmp(*later + (**later == '\\'), "-p4rmrank") == 0)
            rank = later[1];
    if (rank && job->tracer_words) {
        struct words tracer = tracer_of_rank(job, rank);
        words_take(&command, shell_join(tracer.items));
        words_release(&tracer);
    } else if (rank && strcmp(basename(job->program[0]), "clock-probe") == 0) {
        words_take(&command, shell_quote(job->program[0]));
        word++; /* the job's program, from the procgroup file */
    }
    words_add_all(&command, word);
    return command;
}

static int launch_here(const struct p4_job *job)
{
    struct error error;
    struct relay *relay = relay_create(rewrite_rsh, job, &error);
    int wait_status = -1;
    if (relay) {
        struct words command = tracer_of_rank(job, "0");
        words_add_all(&command, job->program);
        words_add_range(&command, job->options, OPTION_WORDS);
        setenv("P4_RSHCOMMAND", relay_client_path(relay), 1);
        setenv("MPIRUN_DEVICE", "ch_p4", 1); /* as mpirun does without a hook */
        supervisor_begin();
        wait_status = supervisor_run(
            &(struct supervised_job){.command = command.items, .shell_name = job->program[0]},
            &error);
        words_release(&command);
        relay_destroy(relay);
    }
    if (wait_status >= 0)
        supervisor_exit_like(wait_status);
    return command_fail(EXIT_FAILURE, &error);
}

/* For mpirun -nolocal: the same line again, on the first host. */
static int launch_on_head(char **argv)
{
    char *rsh = argv[ARGUMENT_RSH], *head = argv[ARGUMENT_HEAD];
    char *self = realpath("/proc/self/exe", NULL);
    char *program = shell_quote(self ? self : "lanltrace");
    argv[ARGUMENT_HEAD] = "";
    char *arguments = shell_join(argv);
    execlp(rsh, rsh, head, program, arguments, NULL);
    tell_user("cannot run %s: %s; set P4_RSHCOMMAND", rsh, strerror(errno));
    free(arguments);
    free(program);
    free(self);
    return EXIT_FAILURE;
}

static bool parse(struct p4_job *job, char **argv)
{
    int argc = 0;
    while (argv[argc])
        argc++;
    if (argc <= ARGUMENT_COMMAND || strcmp(argv[ARGUMENT_OPTIONS], "-p4pg") != 0)
        return false;
    char *const *command = argv + ARGUMENT_COMMAND;
    *job = (struct p4_job){.rsh = argv[ARGUMENT_RSH],
                           .options = argv + ARGUMENT_OPTIONS,
                           .tracer = command,
                           .program = command};
    if (strcmp(basename(*command), TRACER_NAME) != 0)
        return true;
    while (command[job->tracer_words] && strcmp(command[job->tracer_words], "--") != 0)
        job->tracer_words++;
    job->program = command + job->tracer_words + 1;
    return command[job->tracer_words] && *job->program;
}

int command_p4(char **argv)
{
    struct p4_job job;
    if (!parse(&job, argv)) {
        tell_user("this is the hook for MPICH-1; run it as: mpirun -dbg=lanltrace -np N PROGRAM");
        return EXIT_USAGE;
    }
    if (*argv[ARGUMENT_HEAD])
        return launch_on_head(argv);
    job.ranks = count_ranks(job.options[1]);
    return launch_here(&job);
}
