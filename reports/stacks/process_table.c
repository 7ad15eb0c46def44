#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/quote.h"
#include "reports/stacks/render.h"

static double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

static void put_row(struct buffer *out, const struct snapshot *snapshot, int host_width)
{
    char *host = quote_if_needed(text_of(snapshot->host));
    char *program = quote_if_needed(text_of(basename(snapshot->program)));
    double cpu_s = (double)snapshot->cpu_ns / SECOND_NS;
    double age_s = (double)snapshot->age_ns / SECOND_NS;
    put_format(out, "%5s  %-*s %8d  %-5c %7" PRIu32 " %9.1f %9.1f %9.2f %5.0f  %s\n",
               rank_name(snapshot->rank).text, host_width, host, snapshot->pid,
               isalpha((unsigned char)snapshot->state) ? snapshot->state : '?',
               snapshot->live_threads, mebibytes(snapshot->resident_bytes),
               mebibytes(snapshot->virtual_bytes), cpu_s, age_s > 0 ? 100 * cpu_s / age_s : 0,
               program);
    free(host);
    free(program);
}

void put_process_table(struct buffer *out, const struct survey *survey)
{
    int host_width = sizeof "HOST" - 1;
    for (size_t i = 0; i < survey->count; i++) {
        int width = (int)strlen(survey->snapshots[i]->host);
        host_width = width > host_width ? width : host_width;
    }
    put_format(
        out, " RANK  %-*s      PID  STATE THREADS   RSS_MiB   VSZ_MiB     CPU_s  %%CPU  PROGRAM\n",
        host_width, "HOST");
    for (size_t i = 0; i < survey->count; i++)
        put_row(out, survey->snapshots[i], host_width);
    struct rank_set silent = survey_silent_ranks(survey);
    if (silent.range_count) {
        put_counted_ranks(out, &silent);
        put_string(out, ": did not answer\n");
    }
    rank_set_release(&silent);
}
