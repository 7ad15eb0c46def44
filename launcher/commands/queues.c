/* lanltrace queues RUN|LAUNCHER_PID */
#include "launcher/commands/commands.h"
#include "launcher/commands/job_query.h"
#include "reports/queues/queue_text.h"

static int show_queues(void *settings, struct job_query *query, struct error *error)
{

    struct survey survey = {0};
    int result = job_query_ask(query, SNAPSHOT_QUEUES, 0, &survey, error);
    if (result == 0 && !survey_has_queues(&survey))
        result = error_set(error, QUEUES_NEED_CALLS);
    if (result == 0) {
        struct symbolizer *symbolizer = symbolizer_create(query->source->run_directory);
        struct buffer text = {0};
        (*(bool *)settings ? put_queues_json : put_queues)(&text, symbolizer, &survey);
        print_buffer(&text);
        symbolizer_destroy(symbolizer);
    }
    survey_release(&survey);
    return result;
}

int command_queues(char **argv)
{
    bool as_json = false;
    const struct option_row options[] = {{"--format", take_job_format, .field = &as_json}, {0}};
    const struct job_command command = {
        "usage: lanltrace queues RUN|LAUNCHER_PID [OPTIONS]\n"
        "Shows a job's pending MPI messages and collectives, and any deadlock.\n"
        "For a run that is over, shows them as they were at its end.\n"
        "The job must be traced with --count-calls 'MPI_.*', or with --calls.\n"
        "Example: lanltrace queues run1\n\n" JOB_FORMAT_HELP,
        options, show_queues, true};
    return job_command_main(&command, &as_json, argv);
}
