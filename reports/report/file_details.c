/* A section for each of the busiest files. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/report/reporter.h"

struct phrase pattern_phrase(const struct file *file)
{
    static const char *const names[ACCESS_PATTERNS] = {"single", "N-N", "N-1 segmented",
                                                       "N-1 strided", "other"};
    bool random = file->is_random;
    const char *name = random && file->pattern == ACCESS_OTHER ? "N-1" : names[file->pattern];
    struct phrase phrase;
    if (file->is_folded)
        return counted(file->folded, "file", "files");
    snprintf(phrase.text, sizeof phrase.text, "%s%s", name, random ? ", random" : "");
    return phrase;
}

static char *describe_pattern(const struct file *file)
{
    struct buffer text = {0};
    put_string(&text, pattern_phrase(file).text);
    if (file->stride)
        put_format(&text, "; stride %s", sized_exactly(file->stride).text);
    if (file->period)
        put_format(&text, "; each rank starts a piece every %s", sized_exactly(file->period).text);
    return buffer_take_string(&text);
}

static char *describe_sizes(const struct tally *sizes)
{
    struct buffer text = {0};
    for (size_t i = 0; i < sizes->count; i++) {
        const struct tally_entry *entry = &sizes->entries[i];
        put_format(&text, "%s%s (%s%s)", i ? ", " : "", sized_exactly(entry->value).text,
                   entry->missed ? "at least " : "", counted(entry->count, "time", "times").text);
    }
    return buffer_take_string(&text);
}

static void add_repeat(struct table *facts, const char *label, const struct coverage *coverage,
                       uint64_t bytes)
{
    if (bytes)
        table_add_fact(
            facts, label,
            format_string("%s%s", sized(bytes).text, coverage->level ? " (estimate)" : ""));
}

static void put_facts(struct reporter *reporter, const struct file *file)
{
    const struct coverage *read = &file->layouts[READING].coverage;
    const struct coverage *written = &file->layouts[WRITING].coverage;
    const struct traffic *traffic = &file->traffic;
    struct table facts = {0};
    table_add_fact(&facts, "used by", copy_string(rank_list_phrase(&file->ranks).text));
    table_add_fact(&facts, "used",
                   format_string("from %.3f s to %.3f s", (double)file->used.first / 1e9,
                                 (double)file->used.last / 1e9));
    table_add_fact(&facts, "pattern", describe_pattern(file));
    table_add_fact(&facts, "common sizes", describe_sizes(&file->sizes));
    table_add_fact(&facts, "block size",
                   format_string("%s%s", sized_exactly(file->block_size).text,
                                 file->mount && file->mount->block_size ? "" : " (assumed)"));
    table_add_fact(&facts, "other calls",
                   format_string("%s metadata (%s), %s", grouped(traffic->calls[METADATA]).text,
                                 counted(traffic->opens, "open", "opens").text,
                                 counted(traffic->calls[SYNCING], "sync", "syncs").text));
    const char *site = io_site_of_file(&reporter->analysis->sites, file, TRANSFERS).location;
    if (site)
        table_add_fact(&facts, "mostly from", display_sentence(text_of(site)));
    add_repeat(&facts, "re-read", read, read->repeated);
    add_repeat(&facts, "read by several", read, read->shared);
    add_repeat(&facts, "rewritten", written, written->repeated);
    add_repeat(&facts, "written by several", written, written->shared);
    put_table(reporter, &facts);
}

static void put_flows(struct reporter *reporter, const struct traffic *traffic)
{
    static const char *const titles[] = {"",           "calls",       "data",       "bandwidth",
                                         "sequential", "consecutive", "misaligned", NULL};
    struct table table = {.titles = titles};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const struct flow *flow = &traffic->flows[direction];
        if (!traffic->calls[direction])
            continue;
        table_add_words(&table, activity_names[direction]);
        table_add_count(&table, traffic->calls[direction]);
        table_add_size(&table, flow->bytes);
        table_add_rate(&table, rate_of(flow->bytes, flow->busy_ns));
        table_add_count(&table, flow->sequential);
        table_add_count(&table, flow->consecutive);
        table_add_count(&table, flow->misaligned);
    }
    put_table(reporter, &table);
}

static void put_sizes(struct reporter *reporter, const struct traffic *traffic)
{
    const char *titles[SIZE_BINS + 2] = {"sizes"};
    int bins[SIZE_BINS], count = 0;
    for (int bin = 0; bin < SIZE_BINS; bin++) {
        if (traffic->flows[READING].sizes[bin] || traffic->flows[WRITING].sizes[bin]) {
            bins[count++] = bin;
            titles[count] = size_bins[bin].name;
        }
    }
    struct table table = {.titles = titles};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        if (!traffic->calls[direction])
            continue;
        table_add_words(&table, activity_names[direction]);
        for (int i = 0; i < count; i++)
            table_add_count(&table, traffic->flows[direction].sizes[bins[i]]);
    }
    put_table(reporter, &table);
}

void put_file_details(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    for (size_t i = 0; i < analysis->listed[PATH_APP] && i < reporter->detailed_files; i++) {
        const struct file *file = analysis->files[i];
        if (!traffic_requests(&file->traffic))
            continue;
        char *name = file_display_name(reporter->analysis->run, file);
        reporter->markup->start_file(reporter, name);
        free(name);
        put_facts(reporter, file);
        put_flows(reporter, &file->traffic);
        put_sizes(reporter, &file->traffic);
    }
}
