/* lanltrace ps RUN|LAUNCHER_PID */
#include <time.h>

#include "common/base/clock.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/job_query.h"
#include "reports/stacks/render.h"

#define RATE_INTERVAL_NS (SECOND_NS / 2)

static int list_processes(void *as_json, struct job_query *query, struct error *error)
{
    struct survey earlier = {0}, survey = {0};
    int result = job_query_ask(query, 0, 0, &earlier, error);
    struct buffer table = {0};
    if (result == 0) {
        /* Silent ranks would be waited for again. */
        bool asks_again = earlier.count == rank_set_size(&earlier.asked) &&
                          nanosleep(&(struct timespec){.tv_nsec = RATE_INTERVAL_NS}, NULL) == 0 &&
                          job_query_ask(query, 0, 0, &survey, error) == 0;
        (*(bool *)as_json ? put_process_json : put_process_table)(
            &table, asks_again ? &survey : &earlier, asks_again ? &earlier : NULL);
    }
    print_buffer(&table);
    survey_release(&earlier);
    survey_release(&survey);
    return result;
}

int command_ps(char **argv)
{
    bool as_json = false;
    const struct option_row options[] = {{"--format", take_job_format, .field = &as_json}, {0}};
    const struct job_command command = {
        "usage: lanltrace ps RUN|LAUNCHER_PID [OPTIONS]\n"
        "Lists each rank's host, process id, state, memory, CPU time, rates of I/O and blocked "
        "call.\n"
        "Example: lanltrace ps $(pgrep -n mpirun)\n\n" JOB_FORMAT_HELP,
        options, list_processes, false};
    return job_command_main(&command, &as_json, argv);
}
