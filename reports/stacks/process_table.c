#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/quote.h"
#include "reports/stacks/render.h"
#include "reports/text/json.h"

static double mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

struct rates { /* bytes a second */
    bool are_known;
    uint64_t read, written;
};

static struct rates rates_of(const struct snapshot *now, const struct survey *earlier)
{
    const struct snapshot *then = earlier ? survey_find(earlier, now->rank) : NULL;
    if (!then || then->pid != now->pid || !then->activity.has_counts || !now->activity.has_counts ||
        then->age_ns >= now->age_ns)
        return (struct rates){0};
    double seconds = (double)(now->age_ns - then->age_ns) / SECOND_NS;
    return (struct rates){
        true, (uint64_t)((double)(now->activity.bytes_read - then->activity.bytes_read) / seconds),
        (uint64_t)((double)(now->activity.bytes_written - then->activity.bytes_written) / seconds)};
}

/* Its call and file only. */
static struct process_activity blocked_call(const struct snapshot *snapshot)
{
    if (snapshot->state == 'T')
        return (struct process_activity){0};
    return snapshot->thread_count ? (struct process_activity){.call = snapshot->threads->call,
                                                              .file = snapshot->threads->file}
                                  : snapshot->activity;
}

static void put_activity(struct buffer *out, const struct snapshot *snapshot, struct rates rates)
{
    if (rates.are_known)
        put_format(out, " %10.2f %11.2f  ", mebibytes(rates.read), mebibytes(rates.written));
    else
        put_format(out, " %10s %11s  ", "-", "-");
    struct process_activity blocked = blocked_call(snapshot);
    put_sentence(out, text_of(blocked.call ? blocked.call : "-"));
    if (blocked.call && blocked.file) {
        put_char(out, ' ');
        put_display_name(out, text_of(blocked.file));
    }
    put_char(out, '\n');
}

static void put_row(struct buffer *out, const struct snapshot *snapshot, int host_width,
                    int program_width)
{
    char *host = quote_if_needed(text_of(snapshot->host));
    char *program = quote_if_needed(text_of(basename(snapshot->program)));
    double cpu_s = (double)snapshot->cpu_ns / SECOND_NS;
    double age_s = (double)snapshot->age_ns / SECOND_NS;
    put_format(out, "%5s  %-*s %8d  %-5c %7" PRIu32 " %9.1f %9.1f %9.2f %5.0f  %-*s",
               rank_name(snapshot->rank).text, host_width, host, snapshot->pid,
               isalpha((unsigned char)snapshot->state) ? snapshot->state : '?',
               snapshot->live_threads, mebibytes(snapshot->resident_bytes),
               mebibytes(snapshot->virtual_bytes), cpu_s, age_s > 0 ? 100 * cpu_s / age_s : 0,
               program_width, program);
    free(host);
    free(program);
}

void put_process_table(struct buffer *out, const struct survey *survey,
                       const struct survey *earlier)
{
    int host_width = sizeof "HOST" - 1, program_width = sizeof "PROGRAM" - 1;
    for (size_t i = 0; i < survey->count; i++) {
        int width = (int)strlen(survey->snapshots[i]->host);
        host_width = width > host_width ? width : host_width;
        width = (int)strlen(basename(survey->snapshots[i]->program));
        program_width = width > program_width ? width : program_width;
    }
    put_format(out,
               " RANK  %-*s      PID  STATE THREADS   RSS_MiB   VSZ_MiB     CPU_s  %%CPU  %-*s "
               "READ_MiB/s WRITE_MiB/s  BLOCKED_IN\n",
               host_width, "HOST", program_width, "PROGRAM");
    for (size_t i = 0; i < survey->count; i++) {
        put_row(out, survey->snapshots[i], host_width, program_width);
        put_activity(out, survey->snapshots[i], rates_of(survey->snapshots[i], earlier));
    }
    struct rank_set silent = survey_silent_ranks(survey);
    if (silent.range_count) {
        put_counted_ranks(out, &silent);
        put_format(out, ": %s\n", survey_silence(survey));
    }
    rank_set_release(&silent);
}

static void add_process(struct json *json, const struct snapshot *snapshot, struct rates rates)
{
    json_open(json, NULL, '{');
    json_add_rank(json, snapshot->rank);
    json_add_name(json, "host", text_of(snapshot->host));
    json_add_count(json, "pid", (uint32_t)snapshot->pid);
    json_add_name(json, "program", text_of(snapshot->program));
    json_add_name(
        json, "state",
        (struct text){isalpha((unsigned char)snapshot->state) ? &snapshot->state : NULL, 1});
    json_add_count(json, "threads", snapshot->live_threads);
    json_add_count(json, "resident_bytes", snapshot->resident_bytes);
    json_add_count(json, "virtual_bytes", snapshot->virtual_bytes);
    json_add_count(json, "cpu_ns", snapshot->cpu_ns);
    if (rates.are_known) {
        json_add_count(json, "read_bytes_a_second", rates.read);
        json_add_count(json, "written_bytes_a_second", rates.written);
    } else {
        json_add_null(json, "read_bytes_a_second");
        json_add_null(json, "written_bytes_a_second");
    }
    json_add_name(json, "blocked_call", text_of(blocked_call(snapshot).call));
    json_add_name(json, "blocked_file", text_of(blocked_call(snapshot).file));
    json_close(json, '}');
}

void put_process_json(struct buffer *out, const struct survey *survey, const struct survey *earlier)
{
    struct json json = {.text = out};
    json_open(&json, NULL, '{');
    json_open(&json, "processes", '[');
    for (size_t i = 0; i < survey->count; i++)
        add_process(&json, survey->snapshots[i], rates_of(survey->snapshots[i], earlier));
    json_close(&json, ']');
    struct rank_set silent = survey_silent_ranks(survey);
    json_add_ranks(&json, "silent", &silent);
    rank_set_release(&silent);
    json_close(&json, '}');
}
