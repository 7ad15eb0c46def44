/* lanltrace kill RUN|LAUNCHER_PID [--signal SIGNAL] */
#include <signal.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/quote.h"
#include "filters/flags.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/job_query.h"

static int take_signal(const struct option_row *option, const char *value, struct error *error)
{
    char *end;
    long number = strtol(value, &end, 10);
    if (*end)
        number = 0;
    const char *name = value + (strncasecmp(value, "SIG", 3) == 0 ? 3 : 0);
    for (const struct named_bits *known = signal_names; known->name; known++)
        if (known->value <= SIGSYS && strcasecmp(name, known->name + strlen("SIG")) == 0)
            number = known->value;
    if (number < 1 || number > SIGRTMAX)
        return error_set(error, "\"%s\" is not a signal; give a name such as TERM, or a number",
                         value);
    *(int *)option->field = (int)number;
    return 0;
}

static int name_unsignalled_ranks(const struct survey *survey, struct error *error)
{
    struct rank_set missed = survey_silent_ranks(survey), ended = {0};
    for (size_t i = 0; i < survey->count; i++) {
        const struct snapshot *snapshot = survey->snapshots[i];
        if (!snapshot->trouble)
            continue;
        /* No failure: the launcher may have ended it on seeing the first rank die. */
        if (strcmp(snapshot->trouble, SNAPSHOT_HAS_ENDED) == 0) {
            rank_set_add(&ended, snapshot->rank);
            continue;
        }
        char *trouble = escape_controls(text_of(snapshot->trouble));
        tell_user("rank %s: %s", rank_name(snapshot->rank).text, trouble);
        free(trouble);
        rank_set_add(&missed, snapshot->rank);
    }
    struct buffer list = {0};
    put_counted_ranks(&list, &ended);
    if (ended.range_count)
        tell_user("%.*s had ended already", (int)list.size, list.data);
    list.size = 0;
    put_counted_ranks(&list, &missed);
    int result = missed.range_count ? error_set(error, "the signal may not have reached %.*s",
                                                (int)list.size, list.data)
                                    : 0;
    buffer_release(&list);
    rank_set_release(&ended);
    rank_set_release(&missed);
    return result;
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

int command_kill(char **argv)
{
    int signal = SIGTERM;
    const struct option_row options[] = {{"--signal", take_signal, &signal, .letter = 's'}, {0}};
    const struct job_command command = {
        "usage: lanltrace kill RUN|LAUNCHER_PID [OPTIONS]\n"
        "Sends a signal to each rank, or to the chosen ones.\n"
        "Example: lanltrace kill my-run --ranks 17 --signal ABRT\n\n"
        "  -s, --signal SIGNAL     a name or a number (default TERM)\n",
        options, send_signal, false};
    return job_command_main(&command, &signal, argv);
}
