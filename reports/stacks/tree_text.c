#include "reports/stacks/render.h"
#include "reports/stacks/tree_words.h"

enum {
    BRANCH_INDENT = 2,
    FACT_INDENT = 4,
    VALUES_MAX = 10,
};

static void put_children(struct buffer *out, const struct stack_tree *tree,
                         const struct stack_node *parent, int parent_indent)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct stack_node *node = parent->children[i];
        int indent = parent_indent;
        if (stack_node_branches(parent, node)) {
            put_padding(out, out->size + indent);
            put_branch_heading(out, tree, node);
            put_char(out, '\n');
            indent += BRANCH_INDENT;
        }
        put_padding(out, out->size + indent);
        node = put_frame_line(out, node);
        put_char(out, '\n');
        put_node_facts(out, node, indent + FACT_INDENT, VALUES_MAX);
        put_children(out, tree, node, indent);
    }
}

void put_tree_text(struct buffer *out, const struct stack_tree *tree)
{
    if (tree->root.child_count) {
        put_branch_heading(out, tree, &tree->root);
        put_char(out, '\n');
        put_node_facts(out, &tree->root, FACT_INDENT, VALUES_MAX);
        put_children(out, tree, &tree->root, BRANCH_INDENT);
    }
    put_troubles(out, tree);
}
