#include <stdlib.h>
#include <time.h>

#include "common/base/quote.h"
#include "reports/queues/queue_text.h"
#include "reports/stacks/render.h"

void put_missing_files(struct buffer *out, const struct symbolizer *symbolizer)
{
    size_t cursor = 0;
    for (const char *path; (path = symbolizer_missing_file(symbolizer, &cursor));) {
        char *name = quote_if_needed(text_of(path));
        put_format(out,
                   "no names for %s: it is not on this host, or has changed since it was loaded\n",
                   name);
        free(name);
    }
}

void put_full_report(struct buffer *out, struct symbolizer *symbolizer, const struct survey *survey,
                     const struct stack_tree *tree)
{
    char date[64];
    strftime(date, sizeof date, "%F %T %z", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    put_format(out, "lanltrace report on %s at %s\n\n== Processes\n",
               tree->program ? tree->program : "the job", date);
    put_process_table(out, survey, NULL);
    put_string(out, "\n== Stacks\n");
    put_tree_text(out, tree);
    put_missing_files(out, symbolizer);
    put_string(out, "\n== MPI queues\n");
    if (survey_has_queues(survey))
        put_queues(out, symbolizer, survey);
    else
        put_string(out, QUEUES_NEED_CALLS "\n");
}

void put_tree_and_queues(struct buffer *out, struct symbolizer *symbolizer, struct survey *survey,
                         const struct rank_set *culprits)
{
    for (size_t i = 0; i < survey->count; i++)
        snapshot_keep_parts(survey->snapshots[i], SNAPSHOT_VARIABLES);
    struct rank_set shown = rank_set_without(culprits, &(struct rank_set){0});
    struct stack_tree *tree = stack_tree_create(TREE_LINES | TREE_NO_VARIABLES);
    stack_tree_add(tree, symbolizer, survey);
    stack_tree_add_odd_ranks(tree, &shown);
    stack_tree_destroy(tree);
    tree = stack_tree_create(TREE_LINES);
    tree->variable_ranks = &shown;
    stack_tree_add(tree, symbolizer, survey);
    put_tree_text(out, tree);
    put_missing_files(out, symbolizer);
    stack_tree_destroy(tree);
    rank_set_release(&shown);
    if (survey_has_queues(survey)) {
        put_string(out, "\n== MPI queues\n");
        put_queues(out, symbolizer, survey);
    }
}
