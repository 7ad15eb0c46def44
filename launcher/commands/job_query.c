#include "launcher/commands/job_query.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/rank_id.h"
#include "launcher/commands/commands.h"

enum {
    DEFAULT_TIMEOUT_S = 20,
    DAY_S = 24 * 60 * 60,
};

static const char shared_help[] =
    "  -r, --ranks LIST        only these ranks, as in 0-3,7\n"
    "  --timeout SECONDS       how long to wait for a rank or a host (default 20)\n"
    "  --agent COMMAND         reach other hosts as COMMAND HOST ..., for a job that was started\n"
    "                          without lanltrace (default: as its launcher did)\n";

struct command_line {
    const char *job;
    const char *agent;
    bool wants_help;
};

void print_buffer(struct buffer *buffer)
{
    if (buffer->size)
        fwrite(buffer->data, 1, buffer->size, stdout);
    fflush(stdout);
    buffer_release(buffer);
}

int take_job_format(const struct option_row *option, const char *value, struct error *error)
{
    if ((*(bool *)option->field = strcasecmp(value, "json") == 0) || strcasecmp(value, "text") == 0)
        return 0;
    return error_set(error, "--format is text or json, not \"%s\"", value);
}

static int parse(const struct job_command *command, struct job_query *query,
                 struct command_line *line, char **argv, struct error *error)
{
    double timeout_s = DEFAULT_TIMEOUT_S;
    const struct option_row shared[] = {
        RANKS_OPTION(&query->ranks),
        {"--agent", option_text, .field = &line->agent},
        {"--timeout", option_number, &timeout_s, .least = 0.001, .most = DAY_S},
        {0}};
    char **operands = options_parse(OPTIONS_OF_SUBCOMMAND, command->options, shared, argv,
                                    &line->wants_help, error);
    if (!operands || line->wants_help)
        return operands ? 0 : -1;
    if (line->agent && !line->agent[strspn(line->agent, " ")])
        return error_set(error, "--agent needs a command");
    if (!operands[0] || operands[1])
        return error_set(error, "%s takes one job: its run directory, or its launcher's process id",
                         argv[0]);
    line->job = operands[0];
    query->timeout_ms = (int)(timeout_s * 1000);
    return 0;
}

/* A run directory whose name is a number is written ./123. */
static struct snapshot_source *open_job(const struct job_command *command,
                                        const struct command_line *line, int timeout_ms,
                                        struct error *error)
{
    if (!*line->job || line->job[strspn(line->job, "0123456789")]) {
        struct snapshot_source *live = snapshot_source_of_run(line->job, timeout_ms, error);
        return live || !command->reads_endings ? live : snapshot_source_of_ending(line->job);
    }
    unsigned long pid = strtoul(line->job, NULL, 10);
    if (pid > INT32_MAX) {
        error_set(error, "there is no process %s", line->job);
        return NULL;
    }
    char *run_directory = NULL;
    struct snapshot_source *source = snapshot_source_of_launcher(
        (pid_t)pid, &(struct attach_settings){line->agent, timeout_ms}, &run_directory, error);
    if (run_directory)
        source = snapshot_source_of_run(run_directory, timeout_ms, error);
    free(run_directory);
    return source;
}

static int choose_ranks(struct job_query *query, struct error *error)
{
    const struct rank_set *all = &query->source->ranks;
    if (!query->ranks.range_count)
        query->ranks = rank_set_without(all, &query->ranks);
    struct rank_set unknown = rank_set_without(&query->ranks, all);
    if (!unknown.range_count)
        return 0;
    struct buffer list = {0};
    put_ranks(&list, all, SIZE_MAX);
    error_set(error, "the job has no rank %s; its ranks are %.*s",
              rank_name(unknown.ranges->first).text, (int)list.size, list.data);
    buffer_release(&list);
    rank_set_release(&unknown);
    return -1;
}

int job_query_ask(const struct job_query *query, unsigned parts, int signal, struct survey *survey,
                  struct error *error)
{
    survey->asked = rank_set_without(&query->ranks, &(struct rank_set){0});
    survey->job_size = rank_set_size(&query->source->ranks);
    struct snapshot_request request = {parts, signal, query->timeout_ms};
    if (query->source->ask(query->source, &request, survey, error) < 0)
        return -1;
    if (survey->count)
        return 0;
    struct buffer list = {0};
    put_counted_ranks(&list, &survey->asked);
    if (survey->is_of_ended_job)
        error_set(error, "%.*s %s", (int)list.size, list.data, survey_silence(survey));
    else
        error_set(error, "%.*s did not answer within %g s", (int)list.size, list.data,
                  query->timeout_ms / 1000.0);
    buffer_release(&list);
    return -1;
}

int job_command_main(const struct job_command *command, void *settings, char **argv)
{
    struct error error;
    struct command_line line = {.job = ""};
    struct job_query query = {0};
    int status = EXIT_SUCCESS;
    if (parse(command, &query, &line, argv, &error) < 0)
        status = EXIT_USAGE;
    else if (line.wants_help)
        printf("%s%s", command->help, shared_help);
    else if (!(query.source = open_job(command, &line, query.timeout_ms, &error)) ||
             choose_ranks(&query, &error) < 0 || command->run(settings, &query, &error) < 0)
        status = EXIT_FAILURE;
    if (status != EXIT_SUCCESS)
        tell_user("%s", error.text);
    if (query.source)
        query.source->close(query.source);
    rank_set_release(&query.ranks);
    return status;
}
