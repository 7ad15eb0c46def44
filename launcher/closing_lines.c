#include "launcher/closing_lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/shell_quote.h"

enum {
    REMARKS_SHOWN = 5,
};

struct phrase {
    char text[48];
};

static struct phrase counted(uint64_t count, const char *one, const char *many)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " %s", count, count == 1 ? one : many);
    return phrase;
}

static struct phrase sized(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024)
        return counted(bytes, "byte", "bytes");
    size_t unit = 0;
    for (; bytes >= 1024 * 1024; bytes /= 1024)
        unit++;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.1f %s", (double)bytes / 1024, units[unit]);
    return phrase;
}

void print_closing_lines(const char *run_name, const struct run_totals *totals)
{
    tell_user("%s, %s, %s; %s read, %s written", counted(totals->ranks, "rank", "ranks").text,
              counted(totals->processes, "process", "processes").text,
              counted(totals->events, "event", "events").text, sized(totals->bytes_read).text,
              sized(totals->bytes_written).text);
    for (size_t i = 0; i < totals->remark_count && i < REMARKS_SHOWN; i++)
        tell_user("%s", totals->remarks[i]);
    if (totals->remark_count > REMARKS_SHOWN)
        tell_user("and %zu more in SUMMARY", totals->remark_count - REMARKS_SHOWN);

    char *name = shell_quote(run_name);
    tell_user("the run is in %s%s", name, totals->complete ? "" : ", but it is incomplete");
    free(name);
}
