#include "reports/stacks/tree_words.h"

#include <stdlib.h>

#include "common/base/memory.h"

enum {
    UNSHARED_VALUES_MAX = 3
};

void put_branch_heading(struct buffer *out, const struct stack_tree *tree,
                        const struct stack_node *node)
{
    uint64_t size = rank_set_size(&node->ranks), possible = size * tree->sample_count;
    put_counted_ranks(out, &node->ranks);
    if (node->visits < possible)
        put_format(out, " in %.3g%% of samples", 100.0 * (double)node->visits / (double)possible);
    if (node->starts_other_threads)
        put_string(out, ", other threads");
    if (node->is_odd && tree->odd_count > 1)
        put_format(out, "  <== a minority%s%s", size == 1 ? ": " : "",
                   size == 1 ? node->process : "");
    else if (node->is_odd && size == 1)
        put_format(out, "  <== odd one out: %s", node->process);
    else if (node->is_odd)
        put_string(out, "  <== odd ones out");
}

const struct stack_node *put_frame_line(struct buffer *out, const struct stack_node *node)
{
    put_string(out, node->function);
    if (node->file)
        put_format(out, " at %s:%d", basename(node->file), node->line);
    if (node->is_inlined)
        put_string(out, " (inlined)");
    size_t times;
    node = stack_node_last_repeat(node, &times);
    if (times > 1)
        put_format(out, " (%zu frames)", times);
    return node;
}

static int compare_values(const void *left, const void *right)
{
    const struct rank_set *a = &(*(struct fact_value *const *)left)->ranks;
    const struct rank_set *b = &(*(struct fact_value *const *)right)->ranks;
    if (rank_set_size(a) != rank_set_size(b))
        return rank_set_size(a) > rank_set_size(b) ? -1 : 1;
    return (a->ranges->first > b->ranges->first) - (a->ranges->first < b->ranges->first);
}

/* The commonest values first. One that all of the node's ranks share needs no list. */
static void put_fact(struct buffer *out, const struct stack_node *node, const struct fact *fact,
                     int indent, size_t value_limit)
{
    if (!fact->values.count)
        return;
    /* Such as addresses: when no two ranks agree, more of them say nothing more. */
    if (fact->name && value_limit < SIZE_MAX && fact->values.count == rank_set_size(&node->ranks) &&
        fact->values.count > UNSHARED_VALUES_MAX + 1)
        value_limit = UNSHARED_VALUES_MAX;
    char *subject = fact->name ? format_string("%s = ", fact->name) : copy_string("");
    struct fact_value **values = allocate(fact->values.count * sizeof(void *));
    for (size_t i = 0; i < fact->values.count; i++)
        values[i] = fact->values.entries[i]->value;
    qsort(values, fact->values.count, sizeof(void *), compare_values);
    for (size_t i = 0; i < fact->values.count && i < value_limit; i++) {
        put_format(out, "%*s%s%s", indent, "", subject, values[i]->text);
        if (!rank_set_equal(&values[i]->ranks, &node->ranks)) {
            put_string(out, "  ");
            put_ranks(out, &values[i]->ranks, SIZE_MAX);
        }
        put_char(out, '\n');
    }
    if (fact->values.count > value_limit)
        put_format(out, "%*s%s... (%zu more)\n", indent, "", subject,
                   fact->values.count - value_limit);
    free(values);
    free(subject);
}

void put_node_facts(struct buffer *out, const struct stack_node *node, int indent,
                    size_t value_limit)
{
    for (size_t i = 0; i < node->variable_count; i++)
        put_fact(out, node, &node->variables[i], indent, value_limit);
    put_fact(out, node, &node->blocked, indent, value_limit);
}

void put_troubles(struct buffer *out, const struct stack_tree *tree)
{
    for (size_t i = 0; i < tree->troubles.values.count; i++) {
        const struct fact_value *trouble = tree->troubles.values.entries[i]->value;
        put_counted_ranks(out, &trouble->ranks);
        put_format(out, ": %s\n", trouble->text);
    }
}
