#include "reports/finish/closing_lines.h"

#include <stdlib.h>

#include "common/base/shell_quote.h"
#include "reports/text/amounts.h"

enum {
    REMARKS_SHOWN = 5,
};

void print_closing_lines(const char *run_name, const struct run_totals *totals)
{
    tell_user("%s, %s, %s; %s read, %s written", counted(totals->ranks, "rank", "ranks").text,
              counted(totals->processes, "process", "processes").text,
              counted(totals->events, "event", "events").text, sized(totals->bytes_read).text,
              sized(totals->bytes_written).text);
    for (size_t i = 0; i < totals->remarks.count && i < REMARKS_SHOWN; i++)
        tell_user("%s", totals->remarks.lines[i]);
    if (totals->remarks.count > REMARKS_SHOWN)
        tell_user("and %zu more in SUMMARY", totals->remarks.count - REMARKS_SHOWN);

    char *name = shell_quote(run_name);
    const struct ending *ending = &totals->ending;
    if (ending->cause)
        tell_user("ended by: %s; see %s/" ENDING_FILE, ending->cause, name);
    for (size_t i = 0; i < ending->details.count; i++)
        tell_user("  %s", ending->details.lines[i]);
    tell_user("the run is in %s%s", name, totals->complete ? "" : ", but it is incomplete");
    free(name);
}

int run_finish_aloud(const char *run_directory, bool render_text, struct error *error)
{
    struct run_totals totals;
    struct progress progress = progress_start("writing the run");
    int result = run_finish(run_directory,
                            &(struct finish_settings){render_text, {progress_update, &progress}},
                            &totals, error);
    progress_end(&progress);
    if (result == 0)
        print_closing_lines(run_directory, &totals);
    run_totals_release(&totals);
    return result;
}
