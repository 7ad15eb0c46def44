#include "reports/stacks/render.h"
#include "reports/text/json.h"

static void add_values(struct json *json, const char *key, const struct fact *fact)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < fact->values.count; i++) {
        const struct fact_value *value = fact->values.entries[i]->value;
        json_open(json, NULL, '{');
        json_add_name(json, "text", text_of(value->text));
        json_add_ranks(json, "ranks", &value->ranks);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_node(struct json *json, const char *key, const struct stack_node *node)
{
    json_open(json, key, '{');
    json_add_name(json, "function", text_of(node->function));
    json_add_name(json, "file", text_of(node->file));
    if (node->file)
        json_add_count(json, "line", node->line);
    else
        json_add_null(json, "line");
    json_add_ranks(json, "ranks", &node->ranks);
    json_add_count(json, "rank_count", rank_set_size(&node->ranks));
    json_add_count(json, "visits", node->visits);
    json_add_flag(json, "odd", node->is_odd);
    add_values(json, "waits", &node->blocked);
    json_open(json, "variables", '[');
    for (size_t i = 0; i < node->variable_count; i++) {
        json_open(json, NULL, '{');
        json_add_name(json, "declaration", text_of(node->variables[i].name));
        add_values(json, "values", &node->variables[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "children", '[');
    for (size_t i = 0; i < node->child_count; i++)
        add_node(json, NULL, node->children[i]);
    json_close(json, ']');
    json_close(json, '}');
}

void put_tree_json(struct buffer *out, const struct stack_tree *tree)
{
    struct json json = {.text = out};
    json_open(&json, NULL, '{');
    json_add_name(&json, "program", text_of(tree->program));
    json_add_count(&json, "samples", tree->sample_count);
    add_node(&json, "root", &tree->root);
    add_values(&json, "notes", &tree->troubles);
    json_close(&json, '}');
}
