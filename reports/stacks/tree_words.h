/* The phrases that the text and the page share. */
#pragma once

#include "reports/stacks/tree.h"

/* "[1] (1 process)", with what sets the branch apart. */
void put_branch_heading(struct buffer *out, const struct stack_tree *tree,
                        const struct stack_node *node);
/* "solve at heat.c:12", for as many nodes as repeat that. Returns the last of them. */
const struct stack_node *put_frame_line(struct buffer *out, const struct stack_node *node);
/* Lines for the node's variables and blocked calls, with at most `value_limit` values of each. */
void put_node_facts(struct buffer *out, const struct stack_node *node, int indent,
                    size_t value_limit);
/* A line for each group of ranks that gave less than was asked. */
void put_troubles(struct buffer *out, const struct stack_tree *tree);
