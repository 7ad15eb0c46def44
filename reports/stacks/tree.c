#include "reports/stacks/tree.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/symbols/variables.h"

struct stack_tree *stack_tree_create(unsigned detail)
{
    struct stack_tree *tree = allocate(sizeof *tree);
    tree->detail = detail;
    return tree;
}

static void release_node(struct stack_node *node)
{
    for (size_t i = 0; i < node->child_count; i++) {
        release_node(node->children[i]);
        free(node->children[i]);
    }
    for (size_t i = 0; i < node->variable_count; i++)
        fact_release(&node->variables[i]);
    fact_release(&node->blocked);
    rank_set_release(&node->ranks);
    rank_set_release(&node->ending_ranks);
    free(node->children);
    free(node->variables);
    free(node->function);
    free(node->file);
    free(node->process);
}

void stack_tree_destroy(struct stack_tree *tree)
{
    if (!tree)
        return;
    release_node(&tree->root);
    fact_release(&tree->troubles);
    free(tree->program);
    free(tree);
}

/* Takes `text`. */
static char *printable(char *text)
{
    char *escaped = escape_controls(text_of(text));
    free(text);
    return escaped;
}

static struct stack_node *find_child(struct stack_node *parent, const struct call_step *step,
                                     bool by_line)
{
    const struct source_frame *source = step->source;
    char *file = by_line && source->file ? escape_controls(text_of(source->file)) : NULL;
    int line = file ? source->line : 0;
    for (size_t i = 0; i < parent->child_count; i++) {
        struct stack_node *child = parent->children[i];
        if (child->line == line && strcmp(child->function, step->function) == 0 &&
            text_equal(text_of(child->file), text_of(file))) {
            free(file);
            return child;
        }
    }
    struct stack_node *child = allocate(sizeof *child);
    *child = (struct stack_node){.function = copy_string(step->function),
                                 .file = file,
                                 .line = line,
                                 .is_inlined = source->is_inlined};
    ARRAY_APPEND(parent->children, parent->child_count, child);
    return child;
}

struct visit {
    struct stack_node *node;
    const struct snapshot *snapshot;
    uint64_t visitor;
    size_t next_variable; /* so that two of one name, in nested blocks, stay apart */
};

static void add_variable(void *context, const char *declaration, const char *value)
{
    struct visit *visit = context;
    struct stack_node *node = visit->node;
    size_t at = visit->next_variable;
    while (at < node->variable_count && strcmp(node->variables[at].name, declaration) != 0)
        at++;
    if (at == node->variable_count)
        ARRAY_APPEND(node->variables, node->variable_count,
                     (struct fact){.name = copy_string(declaration)});
    fact_add(&node->variables[at], value, visit->snapshot->rank, visit->snapshot->rank);
    visit->next_variable = at + 1;
}

static void enter(struct visit *visit, struct stack_node *node)
{
    const struct snapshot *snapshot = visit->snapshot;
    visit->node = node;
    visit->next_variable = 0;
    rank_set_add(&node->ranks, snapshot->rank);
    node->visits += node->last_visitor != visit->visitor;
    node->last_visitor = visit->visitor;
    if (!node->process)
        node->process = printable(format_string("pid %d on %s", snapshot->pid, snapshot->host));
}

static void add_thread(struct stack_tree *tree, struct symbolizer *symbolizer,
                       const struct snapshot *snapshot, const struct thread_stack *thread)
{
    struct call_path whole = call_path_of(symbolizer, snapshot, thread);
    struct call_path path = whole;
    if (!(tree->detail & TREE_ALL_FRAMES)) {
        call_path_fold_unnamed(&whole, snapshot);
        path = call_path_essentials(whole);
    }
    struct visit visit = {.snapshot = snapshot,
                          .visitor = (uint64_t)tree->sample_count << 32 | snapshot->rank};
    enter(&visit, &tree->root);
    tree->root.has_first_thread = true;
    for (size_t i = 0; i < path.count; i++) {
        enter(&visit, find_child(visit.node, &path.steps[i], tree->detail & TREE_LINES));
        visit.node->has_first_thread |= thread == snapshot->threads;
        variables_visit(snapshot, &path.steps[i], add_variable, &visit);
    }
    call_path_release(&whole);
    if (thread == snapshot->threads)
        rank_set_add(&visit.node->ending_ranks, snapshot->rank);
    if (!thread->call)
        return;
    char *call = printable(thread->file ? format_string("%s on %s", thread->call, thread->file)
                                        : copy_string(thread->call));
    fact_add(&visit.node->blocked, call, snapshot->rank, snapshot->rank);
    free(call);
}

static int compare_nodes(const void *left, const void *right)
{
    const struct stack_node *a = *(struct stack_node *const *)left;
    const struct stack_node *b = *(struct stack_node *const *)right;
    int64_t order = b->has_first_thread - a->has_first_thread;
    order = order ? order : (int64_t)(rank_set_size(&a->ranks) - rank_set_size(&b->ranks));
    order = order ? order : (int64_t)a->ranks.ranges->first - b->ranks.ranges->first;
    order = order ? order : strcmp(a->function, b->function);
    order = order ? order : a->line - b->line;
    return (order > 0) - (order < 0);
}

static void arrange(struct stack_node *node)
{
    if (!node->child_count)
        return;
    qsort(node->children, node->child_count, sizeof(struct stack_node *), compare_nodes);
    /* Other threads come last, and set no standard for first ones. */
    const struct rank_set *most = NULL;
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]->has_first_thread == node->children[0]->has_first_thread)
            most = &node->children[i]->ranks;
    /* Most may have got no further than this node. */
    if (rank_set_size(&node->ending_ranks) > rank_set_size(most))
        most = &node->ending_ranks;
    for (size_t i = 0; i < node->child_count; i++) {
        struct stack_node *child = node->children[i];
        /* Ranks that are on the common branch too only passed here, in one sample or thread. */
        child->is_odd = 2 * rank_set_size(&child->ranks) <= rank_set_size(most) &&
                        !rank_set_has(most, child->ranks.ranges->first);
        child->starts_other_threads = node->has_first_thread && !child->has_first_thread;
        arrange(child);
    }
}

static void add_troubles(struct stack_tree *tree, const struct survey *survey)
{
    struct rank_set silent = survey_silent_ranks(survey);
    for (size_t i = 0; i < silent.range_count; i++)
        fact_add(&tree->troubles, "did not answer", silent.ranges[i].first, silent.ranges[i].last);
    rank_set_release(&silent);
    for (size_t i = 0; i < survey->count; i++) {
        const struct snapshot *snapshot = survey->snapshots[i];
        if (snapshot->state == 'T')
            fact_add(&tree->troubles, "stopped by a signal; CONT resumes it", snapshot->rank,
                     snapshot->rank);
        if (!snapshot->trouble)
            continue;
        char *trouble = escape_controls(text_of(snapshot->trouble));
        fact_add(&tree->troubles, trouble, snapshot->rank, snapshot->rank);
        free(trouble);
    }
}

void stack_tree_add(struct stack_tree *tree, struct symbolizer *symbolizer,
                    const struct survey *survey)
{
    tree->sample_count++;
    for (size_t i = 0; i < survey->count; i++) {
        const struct snapshot *snapshot = survey->snapshots[i];
        if (!tree->program && snapshot->thread_count)
            tree->program = escape_controls(text_of(basename(snapshot->program)));
        for (size_t t = 0; t < snapshot->thread_count; t++)
            add_thread(tree, symbolizer, snapshot, &snapshot->threads[t]);
    }
    add_troubles(tree, survey);
    arrange(&tree->root);
}

static void collect_groups(const struct stack_node *node, struct rank_set **groups, size_t *count)
{
    if (node->ending_ranks.range_count)
        ARRAY_APPEND(*groups, *count, node->ending_ranks);
    for (size_t i = 0; i < node->child_count; i++)
        collect_groups(node->children[i], groups, count);
}

struct rank_set *stack_tree_groups(const struct stack_tree *tree, size_t *count)
{
    struct rank_set *groups = NULL;
    *count = 0;
    collect_groups(&tree->root, &groups, count);
    return groups;
}

bool stack_node_branches(const struct stack_node *parent, const struct stack_node *child)
{
    return parent->child_count > 1 || parent->visits != child->visits;
}

static bool is_repeated(const struct stack_node *node)
{
    const struct stack_node *next = node->child_count ? node->children[0] : NULL;
    return next && !stack_node_branches(node, next) && !node->variable_count &&
           !node->blocked.values.count && !next->variable_count && next->line == node->line &&
           next->is_inlined == node->is_inlined && strcmp(next->function, node->function) == 0 &&
           text_equal(text_of(next->file), text_of(node->file));
}

const struct stack_node *stack_node_last_repeat(const struct stack_node *node, size_t *times)
{
    for (*times = 1; is_repeated(node); ++*times)
        node = node->children[0];
    return node;
}

unsigned stack_node_color(const struct stack_node *node)
{
    const struct rank_set *ranks = &node->ranks;
    uint32_t hash = libdeflate_crc32(0, ranks->ranges, ranks->range_count * sizeof *ranks->ranges);
    return 0xa0a0a0 + (hash & 0x3f3f3f) + (hash >> 8 & 0x202020);
}
