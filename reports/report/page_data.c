/* Writes what page/data.js reads. A row is a string of numbers in base 36, joined by commas, where
 * 0 is left empty; this keeps 100,000 files and all marks within the page's size. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/report/reporter.h"

enum {
    FILES_TEXT_MAX = 5200000
};

struct page_data {
    const struct analysis *analysis;
    struct buffer *text;
    struct string_map words; /* strings that rows name by 1 + their index */
};

static void put_number(struct buffer *text, uint64_t number)
{
    char digits[16];
    size_t start = sizeof digits;
    for (; number; number /= 36)
        digits[--start] = "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36];
    put_bytes(text, digits + start, sizeof digits - start);
    put_char(text, ',');
}

static void put_numbers(struct buffer *text, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_number(text, numbers[i]);
}

static uint64_t word_of(struct page_data *data, struct text word)
{
    return word.data ? string_map_enter(&data->words, word)->index + 1 : 0;
}

/* For text that is fit to show. No "<" may stand in a script. */
static void put_escaped(struct buffer *text, struct text shown)
{
    for (size_t i = 0; i < shown.size; i++) {
        if (strchr("<\"\\", shown.data[i]))
            put_format(text, "\\u%04x", shown.data[i]);
        else
            put_char(text, shown.data[i]);
    }
}

static uint64_t site_word(struct page_data *data, const struct file *file)
{
    const char *site = io_site_of_file(&data->analysis->sites, file, ~0U).location;
    char *shown = site ? display_sentence(text_of(site)) : NULL;
    uint64_t word = word_of(data, text_of(shown));
    free(shown);
    return word;
}

static void put_file_row(struct page_data *data, const struct file *file, struct int_map *sites)
{
    const struct traffic *traffic = &file->traffic;
    char *path = file_display_name(data->analysis->run, file);
    const char *name = basename(path);
    if (!int_map_get(sites, file->family))
        int_map_put(sites, file->family, (void *)(uintptr_t)(site_word(data, file) + 1));
    const uint64_t numbers[] = {file->index,
                                word_of(data, (struct text){path, name - path}),
                                word_of(data, text_of(pattern_phrase(file).text)),
                                word_of(data, text_of(rank_list_phrase(&file->ranks).text)),
                                (uintptr_t)int_map_get(sites, file->family) - 1,
                                traffic->calls[READING],
                                traffic->flows[READING].bytes,
                                traffic->time_ns[READING] / 1000,
                                traffic->calls[WRITING],
                                traffic->flows[WRITING].bytes,
                                traffic->time_ns[WRITING] / 1000,
                                traffic->calls[METADATA],
                                traffic->time_ns[METADATA] / 1000,
                                traffic->calls[SYNCING],
                                traffic->time_ns[SYNCING] / 1000,
                                traffic->failures,
                                file->used.first / 1000,
                                (interval_size(file->used) + 1999) / 1000};
    put_numbers(data->text, numbers, COUNT_OF(numbers));
    put_escaped(data->text, text_of(name));
    put_string(data->text, "\\n");
    free(path);
}

static void put_file_rows(struct page_data *data)
{
    const struct analysis *analysis = data->analysis;
    struct int_map sites = {0}; /* by family: 1 + the word */
    size_t start = data->text->size, shown = 0, word_bytes = 0;
    put_string(data->text, "\"files\":\"");
    for (size_t words = 0; shown < analysis->listed[PATH_APP] &&
                           data->text->size - start + word_bytes < FILES_TEXT_MAX;
         shown++) {
        put_file_row(data, analysis->files[shown], &sites);
        for (; words < data->words.count; words++)
            word_bytes += data->words.entries[words]->name.size;
    }
    put_format(data->text, "\",\"filesLeftOut\":%zu", (size_t)analysis->listed[PATH_APP] - shown);
    int_map_clear(&sites, NULL);
}

static void put_marks(struct page_data *data, const struct rank_marks *marks)
{
    int64_t previous = 0;
    for (size_t i = 0; i < marks->count; i++) {
        const struct mark *mark = &marks->items[i];
        int64_t start = mark->time.first > previous ? mark->time.first : previous;
        bool is_single = mark->calls == 1;
        const uint64_t numbers[] = {mark->kind,
                                    start - previous,
                                    interval_size(mark->time),
                                    mark->calls - 1,
                                    mark->bytes,
                                    is_single ? 0 : mark->busy_ns,
                                    word_of(data, text_of(mark->call)),
                                    mark->file ? mark->file->index + 1 : 0,
                                    mark->offsets.last ? mark->offsets.first + 1 : 0,
                                    is_single ? 0 : interval_size(mark->offsets)};
        put_numbers(data->text, numbers, COUNT_OF(numbers));
        data->text->data[data->text->size - 1] = ';';
        previous = start;
    }
}

void put_page_data(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    struct buffer *text = &reporter->out.text;
    struct page_data data = {analysis, text, {.count = 0}};
    put_char(text, '{');
    put_file_rows(&data);
    put_string(text, ",\"ranks\":[");
    for (size_t i = 0; i < analysis->rank_count; i++) {
        put_format(text, "%s[\"%s\",%" PRId64 ",\"", i ? "," : "",
                   rank_name(analysis->ranks[i].rank).text, reporter->timeline[i].resolution_ns);
        put_marks(&data, &reporter->timeline[i]);
        put_string(text, "\"]");
    }
    put_string(text, "],\"phases\":[");
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct phase *phase = &analysis->phases.items[i];
        put_format(text, "%s[%" PRId64 ",%" PRId64 ",%" PRIu64 ",%" PRIu64 "]", i ? "," : "",
                   phase->time.first, phase->time.last, phase_bytes(phase),
                   rate_of(phase_bytes(phase), phase->io_ns));
    }
    put_format(text, "],\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"words\":[\"\"",
               analysis->traced.first, analysis->traced.last);
    for (size_t i = 0; i < data.words.count; i++) {
        put_string(text, ",\"");
        put_escaped(text, data.words.entries[i]->name);
        put_char(text, '"');
    }
    put_string(text, "]}");
    string_map_clear(&data.words, NULL);
}
