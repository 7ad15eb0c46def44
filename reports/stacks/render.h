/* Stacks for people and for other tools. Each adds to `out`. */
#pragma once

#include "reports/stacks/tree.h"

/* The indented tree, then the ranks that have no stack and why. */
void put_tree_text(struct buffer *out, const struct stack_tree *tree);
/* For STAT's viewer and for Graphviz. */
void put_tree_dot(struct buffer *out, const struct stack_tree *tree);
/* A page that needs no other file. */
void put_tree_html(struct buffer *out, const struct stack_tree *tree);

void put_tree_json(struct buffer *out, const struct stack_tree *tree);
/* For a crash or an ending: the first threads, with the variables of the culprits and of the odd
 * ranks; then the queues, if there are any. */
void put_tree_and_queues(struct buffer *out, struct symbolizer *symbolizer, struct survey *survey,
                         const struct rank_set *culprits);

/* One thread as ATP prints it: outermost frame first, a line each, but one for a recursion. */
void put_walkback(struct buffer *out, struct symbolizer *symbolizer,
                  const struct snapshot *snapshot, const struct thread_stack *thread);
/* What `lanltrace ps` prints: a row for each rank that was asked. The rates of I/O are since
 * `earlier`, which may be NULL. */
void put_process_table(struct buffer *out, const struct survey *survey,
                       const struct survey *earlier);
void put_process_json(struct buffer *out, const struct survey *survey,
                      const struct survey *earlier);
/* All that a survey holds, in one text: the processes, the tree, what lacks symbols, the queues. */
void put_full_report(struct buffer *out, struct symbolizer *symbolizer, const struct survey *survey,
                     const struct stack_tree *tree);
/* A line for each module whose frames have no names because its file is not here. */
void put_missing_files(struct buffer *out, const struct symbolizer *symbolizer);
