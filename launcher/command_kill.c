/* lanltrace kill RUN|LAUNCHER_PID [--signal SIGNAL] */
#include <signal.h>
#include <stdlib.h>
#include <strings.h>

#include "common/memory.h"
#include "launcher/commands.h"
#include "launcher/job_query.h"
#include "reports/text/quote.h"

#define NAMED(name) [SIG##name] = #name

static const char *const signal_names[] = {
    NAMED(HUP),  NAMED(INT),  NAMED(QUIT), NAMED(ILL),  NAMED(TRAP),  NAMED(ABRT),
    NAMED(BUS),  NAMED(FPE),  NAMED(KILL), NAMED(USR1), NAMED(SEGV),  NAMED(USR2),
    NAMED(PIPE), NAMED(ALRM), NAMED(TERM), NAMED(CHLD), NAMED(CONT),  NAMED(STOP),
    NAMED(TSTP), NAMED(TTIN), NAMED(TTOU), NAMED(URG),  NAMED(XCPU),  NAMED(XFSZ),
    NAMED(PROF), NAMED(IO),   NAMED(PWR),  NAMED(SYS),  NAMED(WINCH), NAMED(VTALRM)};

static int take_signal(void *settings, int option, const char *value, struct error *error)
{
    (void)option;
    char *end;
    long number = strtol(value, &end, 10);
    if (*end)
        number = 0;
    const char *name = value + (strncasecmp(value, "SIG", 3) == 0 ? 3 : 0);
    for (size_t i = 0; i < COUNT_OF(signal_names); i++)
        if (signal_names[i] && strcasecmp(name, signal_names[i]) == 0)
            number = (long)i;
    if (number < 1 || number > SIGRTMAX)
        return error_set(error, "\"%s\" is not a signal; give a name such as TERM, or a number",
                         value);
    *(int *)settings = (int)number;
    return 0;
}

static int name_unsignalled_ranks(const struct survey *survey, struct error *error)
{
    struct rank_set missed = survey_silent_ranks(survey);
    for (size_t i = 0; i < survey->count; i++) {
        const struct snapshot *snapshot = survey->snapshots[i];
        if (!snapshot->trouble)
            continue;
        char *trouble = escape_controls(text_of(snapshot->trouble));
        tell_user("rank %u: %s", snapshot->rank, trouble);
        free(trouble);
        rank_set_add(&missed, snapshot->rank);
    }
    if (!missed.range_count)
        return 0;
    struct buffer list = {0};
    put_counted_ranks(&list, &missed);
    error_set(error, "the signal may not have reached %.*s", (int)list.size, list.data);
    buffer_release(&list);
    rank_set_release(&missed);
    return -1;
}

static int send_signal(void *settings, struct job_query *query, struct error *error)
{
    struct survey survey = {0};
    int result = job_query_ask(query, 0, *(int *)settings, &survey, error);
    if (result == 0)
        result = name_unsignalled_ranks(&survey, error);
    survey_release(&survey);
    return result;
}

int command_kill(int argc, char **argv)
{
    static const struct option options[] = {
        {"signal", required_argument, NULL, 's'}, JOB_QUERY_OPTIONS, {0}};
    static const struct job_command command = {
        "usage: lanltrace kill RUN|LAUNCHER_PID [OPTIONS]\n"
        "Sends a signal to each rank, or to the chosen ones.\n\n"
        "  -s, --signal SIGNAL     a name or a number (default TERM)\n",
        "s:", options, take_signal, send_signal};
    return job_command_main(&command, &(int){SIGTERM}, argc, argv);
}
