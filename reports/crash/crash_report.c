#include "reports/crash/crash_report.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"
#include "reports/stacks/render.h"

#define FUNCTION_GRAPH "atpMergedBT.dot"
#define LINE_GRAPH "atpMergedBT_line.dot"

enum {
    TREE_LINES_PRINTED = 60,
    RANGES_SHOWN = 16,
};

/* Releases `text`. A failure is told in `lines`. */
static void save(const struct crash *crash, const char *name, struct buffer *text,
                 struct buffer *lines)
{
    char *path = format_string("%s/%s", crash->run_directory, name);
    struct error error;
    if (replace_whole_file(path, text->data, text->size, 0600, &error) < 0)
        put_format(lines, "lanltrace: %s\n", error.text);
    free(path);
    buffer_release(text);
}

/* A line for each value, as "PREFIX[RANKS]SEPARATOR VALUE". */
static void put_groups(struct buffer *out, const char *prefix, const struct fact *fact,
                       const char *separator)
{
    for (size_t i = 0; i < fact->values.count; i++) {
        put_string(out, prefix);
        const struct fact_value *value = fact->values.entries[i]->value;
        put_ranks(out, &value->ranks, RANGES_SHOWN);
        put_format(out, "%s%s\n", separator, value->text);
    }
}

static void put_casualties(struct buffer *out, const struct crash *crash,
                           struct symbolizer *symbolizer)
{
    const struct casualty *first = crash->casualties;
    char *cause = casualty_cause(first, symbolizer, true);
    put_format(out, "rank %s (pid %d on ", rank_name(first->rank).text, first->snapshot->pid);
    put_sentence(out, text_of(first->snapshot->host));
    put_format(out, ") %s\n", cause);
    free(cause);
    if (first->snapshot->thread_count)
        put_walkback(out, symbolizer, first->snapshot, first->snapshot->threads);

    struct fact later = {0};
    for (const struct casualty *next = first + 1; next < first + crash->casualty_count; next++) {
        cause = casualty_cause(next, symbolizer, false);
        fact_add(&later, cause, next->rank, next->rank);
        free(cause);
    }
    put_groups(out, "then ", &later, " ");
    fact_release(&later);
}

static void choose_cores(const struct crash *crash, const struct stack_tree *tree, size_t max_cores,
                         struct rank_set *cored)
{
    uint32_t first = crash->casualties[0].rank;
    if (max_cores)
        rank_set_add(cored, first);
    size_t count;
    struct rank_set *groups = stack_tree_groups(tree, &count);
    for (size_t i = 0; i < count && rank_set_size(cored) < max_cores; i++)
        if (!rank_set_has(&groups[i], first))
            rank_set_add(cored, groups[i].ranges[0].first);
    free(groups);
}

static struct stack_tree *merge_and_save(const struct crash *crash, struct symbolizer *symbolizer,
                                         unsigned detail, const char *name, struct buffer *lines)
{
    struct stack_tree *tree = stack_tree_create(detail | TREE_NO_VARIABLES);
    stack_tree_add(tree, symbolizer, &crash->survey);
    struct buffer graph = {0};
    put_tree_dot(&graph, tree);
    save(crash, name, &graph, lines);
    return tree;
}

static size_t count_lines(const char *text, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

char *crash_report_write(struct crash *crash, size_t max_cores, struct rank_set *cored)
{
    struct symbolizer *symbolizer = symbolizer_create(crash->run_directory);
    struct buffer report = {0}, lines = {0}, troubles = {0};
    crash_join_survey(crash, symbolizer);
    struct stack_tree *tree = merge_and_save(crash, symbolizer, 0, FUNCTION_GRAPH, &troubles);
    choose_cores(crash, tree, max_cores, cored);
    stack_tree_destroy(tree);
    tree = merge_and_save(crash, symbolizer, TREE_LINES, LINE_GRAPH, &troubles);

    put_casualties(&report, crash, symbolizer);
    put_string(&lines, "lanltrace: ");
    put_bytes(&lines, report.data, report.size);
    struct buffer brief = {0};
    put_string(&brief, "all ranks:\n");
    put_tree_text(&brief, tree);
    put_missing_files(&brief, symbolizer);
    if (rank_set_size(&crash->survey.asked) > 1 &&
        count_lines(brief.data, brief.size) <= TREE_LINES_PRINTED)
        put_bytes(&lines, brief.data, brief.size);
    buffer_release(&brief);
    put_string(&report, "all ranks:\n");
    crash->survey.job_size = rank_set_size(&crash->survey.asked);
    put_tree_and_queues(&report, symbolizer, &crash->survey, &crash->failed);
    stack_tree_destroy(tree);
    symbolizer_destroy(symbolizer);

    save(crash, RUN_CRASH_REPORT, &report, &troubles);
    put_bytes(&lines, troubles.data, troubles.size);
    if (!troubles.size) {
        put_string(&lines, "lanltrace: wrote " RUN_CRASH_REPORT ", " FUNCTION_GRAPH
                           " and " LINE_GRAPH " in ");
        put_quoted_if_needed(&lines, text_of(crash->run_directory));
        put_char(&lines, '\n');
    }
    buffer_release(&troubles);
    return buffer_take_string(&lines);
}

static void put_core_outcome(struct buffer *written, struct fact *refusals,
                             const struct crash *crash, const struct answers *answers,
                             uint32_t rank)
{
    const char *refusal = "it did not answer within --crash-timeout";
    for (size_t i = 0; i < answers->count; i++)
        if (answers->items[i].rank == rank)
            refusal =
                answers->items[i].has_ended ? SNAPSHOT_HAS_ENDED : answers->items[i].bytes.data;
    if (!*refusal) {
        put_format(written, "lanltrace: wrote " CORE_NAME_FORMAT "\n", crash->job_name,
                   rank_in_world(rank), survey_find(&crash->survey, rank)->pid);
        return;
    }
    char *printable = escape_controls(text_of(refusal));
    fact_add(refusals, printable, rank, rank);
    free(printable);
}

char *crash_report_cores(const struct crash *crash, const struct rank_set *cored,
                         const struct answers *answers)
{
    struct buffer lines = {0};
    struct fact refusals = {0};
    for (size_t i = 0; i < cored->range_count; i++)
        for (uint64_t rank = cored->ranges[i].first; rank <= cored->ranges[i].last; rank++)
            put_core_outcome(&lines, &refusals, crash, answers, rank);
    put_groups(&lines, "lanltrace: no core of ", &refusals, ": ");
    fact_release(&refusals);

    char *path = format_string("%s/" RUN_CRASH_REPORT, crash->run_directory);
    struct buffer report = {0};
    char *old = read_whole_file(path, &report.size);
    struct error error;
    if (old) {
        report.data = old;
        report.capacity = report.size;
        put_bytes(&report, lines.data, lines.size);
        if (replace_whole_file(path, report.data, report.size, 0600, &error) < 0)
            put_format(&lines, "lanltrace: %s\n", error.text);
    }
    buffer_release(&report);
    free(path);
    return buffer_take_string(&lines);
}
