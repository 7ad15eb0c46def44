#include <inttypes.h>
#include <stdlib.h>

#include "reports/stacks/render.h"

enum {
    LABEL_RANGES_MAX = 12,
    STRING_PIECE = 8000, /* Graphviz's scanner refuses a run of twice this */
};

/* STAT's viewer cannot read an escaped quote. `specials` get a backslash. */
static void put_escaped(struct buffer *out, const char *text, const char *specials)
{
    for (size_t i = 0; text[i]; i++) {
        if (i && i % STRING_PIECE == 0)
            put_string(out, "\\\n");
        if (strchr(specials, text[i]))
            put_char(out, '\\');
        put_char(out, text[i] == '"' ? '\'' : text[i]);
    }
}

static void put_attribute(struct buffer *out, const char *name, const char *value)
{
    put_format(out, ", %s=\"", name);
    put_escaped(out, value, "\\|"); /* STAT builds labels from these, and escapes all but that */
    put_char(out, '"');
}

static void put_node(struct buffer *out, const struct stack_node *node, size_t id)
{
    static const char record_specials[] = "\\<>{}|";
    put_format(out, "\t%zu [label=\"", id);
    put_escaped(out, node->function, record_specials);
    if (node->file) {
        put_char(out, '@');
        put_escaped(out, basename(node->file), record_specials);
        put_format(out, ":%d", node->line);
    }
    put_format(out, "\", fillcolor=\"#%06X\", fontcolor=\"#000000\"", stack_node_color(node));
    put_attribute(out, "function", node->function);
    if (node->file) {
        put_attribute(out, "source", node->file);
        put_format(out, ", line=\"%d\"", node->line);
    }
    put_string(out, "];\n");
}

static void put_edge(struct buffer *out, const struct rank_set *ranks, size_t from, size_t to)
{
    put_format(out, "\t%zu -> %zu [label=\"%" PRIu64 ":", from, to, rank_set_size(ranks));
    put_ranks(out, ranks, LABEL_RANGES_MAX);
    put_char(out, '"');
    struct buffer list = {0};
    put_ranks(&list, ranks, SIZE_MAX);
    char *all = buffer_take_string(&list);
    put_attribute(out, "bv", all);
    free(all);
    put_string(out, "]\n");
}

/* Returns the last id that it used. */
static size_t put_descendants(struct buffer *nodes, struct buffer *edges,
                              const struct stack_node *parent, size_t parent_id)
{
    size_t id = parent_id;
    for (size_t i = 0; i < parent->child_count; i++) {
        put_node(nodes, parent->children[i], ++id);
        put_edge(edges, &parent->children[i]->ranks, parent_id, id);
        id = put_descendants(nodes, edges, parent->children[i], id);
    }
    return id;
}

void put_tree_dot(struct buffer *out, const struct stack_tree *tree)
{
    put_string(out, "digraph G {\n"
                    "\tgraph [type=\"stat_4_2\"];\n"
                    "\tnode [shape=record,style=filled,labeljust=c,height=0.2];\n"
                    "\t0 [label=\"/\", fillcolor=\"#AAAAAA\", fontcolor=\"#FFFFFF\", "
                    "function=\"/\"];\n");
    struct buffer edges = {0};
    put_descendants(out, &edges, &tree->root, 0);
    put_bytes(out, edges.data, edges.size);
    buffer_release(&edges);
    put_string(out, "}\n");
}
