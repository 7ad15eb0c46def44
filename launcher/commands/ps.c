/* lanltrace ps RUN|LAUNCHER_PID */
#include "launcher/commands/commands.h"
#include "launcher/commands/job_query.h"
#include "reports/stacks/render.h"

static int list_processes(void *settings, struct job_query *query, struct error *error)
{
    (void)settings;
    struct survey survey = {0};
    int result = job_query_ask(query, 0, 0, &survey, error);
    struct buffer table = {0};
    if (result == 0)
        put_process_table(&table, &survey);
    print_buffer(&table);
    survey_release(&survey);
    return result;
}

int command_ps(char **argv)
{
    static const struct job_command command = {
        "usage: lanltrace ps RUN|LAUNCHER_PID [OPTIONS]\n"
        "Lists each rank's host, process id, state, memory and CPU time.\n"
        "Example: lanltrace ps $(pgrep -n mpirun)\n\n",
        NULL, list_processes};
    return job_command_main(&command, NULL, argv);
}
