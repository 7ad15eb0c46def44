#include <stdio.h>

#include "common/base/memory.h"
#include "replay/telling/telling.h"
#include "reports/analysis/traffic.h"
#include "reports/text/table.h"

static void add_time_and_rate(struct table *table, uint64_t bytes, uint64_t ns)
{
    table_add_time(table, ns);
    if (bytes)
        table_add_rate(table, rate_of(bytes, ns));
    else
        table_add_blank(table);
}

static void add_row(struct table *table, char *name, const struct plan_phase *phase,
                    uint64_t replay_ns)
{
    uint64_t bytes = phase->bytes_read + phase->bytes_written;
    table_add(table, CELL_WORDS, name);
    table_add_time(table, phase->time.first);
    table_add_size(table, phase->bytes_read);
    table_add_size(table, phase->bytes_written);
    add_time_and_rate(table, bytes, phase->io_ns);
    add_time_and_rate(table, bytes, replay_ns);
    if (phase->io_ns)
        table_add(table, CELL_NUMBER,
                  format_string("%.2fx", (double)replay_ns / (double)phase->io_ns));
    else
        table_add_blank(table);
}

static void put_phases(struct buffer *text, const struct plan *plan, const struct score *score)
{
    static const char *const titles[] = {"phase",     "start",  "read",      "written", "original",
                                         "bandwidth", "replay", "bandwidth", "ratio",   NULL};
    struct table table = {.titles = titles};
    for (size_t i = 0; i < plan->header->phase_count; i++) {
        const struct plan_phase *phase = &plan->phases[i];
        const struct phase_score *replayed = &score->phases[i];
        /* Both are measured alike: in a phase that is mostly computing, only the calls count. */
        bool is_whole = phase->io_ns == (uint64_t)interval_size(phase->time);
        add_row(&table, format_string("%zu", i + 1), phase,
                is_whole ? interval_size(replayed->time) : replayed->call_ns);
    }
    put_table_text(text, &table);
    table_release(&table);
}

void tell_outcome(const struct plan *plan, const struct score *score, bool is_fast)
{
    struct buffer text = {0};
    int64_t original = interval_size(plan->header->time);
    if (plan->header->phase_count) {
        put_phases(&text, plan, score);
        put_char(&text, '\n');
    }
    put_string(&text, "original: ");
    put_seconds(&text, original);
    put_string(&text, " s\nreplay:   ");
    put_seconds(&text, score->end > 0 ? score->end : 0);
    put_string(&text, " s");
    if (is_fast)
        put_string(&text, ", without the computing");
    else if (original > 0)
        put_format(&text, ", %.2f times as long", (double)score->end / (double)original);
    put_char(&text, '\n');
    fwrite(text.data, 1, text.size, stdout);
    fflush(stdout);
    buffer_release(&text);
    if (score->differences)
        tell_user("%s had another result than in the job; the first was %s",
                  counted(score->differences, "call", "calls").text, score->first_difference);
}
