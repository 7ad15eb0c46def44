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
    free(node->ending_process);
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
    char *escaped = display_sentence(text_of(text));
    free(text);
    return escaped;
}

static struct stack_node *find_child(struct stack_node *parent, const struct call_step *step,
                                     bool by_line)
{
    const struct source_frame *source = step->source;
    char *file = by_line && source->file ? display_sentence(text_of(source->file)) : NULL;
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

static void add_globals(struct stack_tree *tree, struct visit *visit, const struct call_path *path)
{
    for (size_t i = 0; i < tree->global_count; i++) {
        bool found = false;
        for (size_t at = 0, tried = SIZE_MAX; at < path->count && !found; at++) {
            const struct call_step *step = &path->steps[at];
            if (!step->source->scope_count || (size_t)step->frame->module == tried)
                continue;
            tried = step->frame->module;
            found = variables_visit_global(visit->snapshot, step, tree->globals[i], add_variable,
                                           visit);
        }
        if (found)
            continue;
        char *trouble = printable(format_string(
            "no code on the stack that was built with -g has a global %s", tree->globals[i]));
        fact_add(&tree->troubles, trouble, visit->snapshot->rank, visit->snapshot->rank);
        free(trouble);
    }
}

static void end_thread(struct stack_tree *tree, const struct visit *visit,
                       const struct thread_stack *thread)
{
    const struct snapshot *snapshot = visit->snapshot;
    struct stack_node *node = visit->node;
    if (thread == snapshot->threads) {
        rank_set_add(&node->ending_ranks, snapshot->rank);
        if (!node->ending_visits++)
            node->ending_process =
                printable(format_string("pid %d on %s", snapshot->pid, snapshot->host));
    }
    if (!thread->call)
        return;
    char *call = printable(
        format_string("%s in %s%s%s", snapshot->state == 'T' ? "stopped" : "blocked", thread->call,
                      thread->file ? " on " : "", thread->file ? thread->file : ""));
    fact_add(&node->blocked, call, snapshot->rank, snapshot->rank);
    free(call);
    if (snapshot->thread_count == 1 && snapshot->live_threads > 1 &&
        strcmp(thread->call, "futex") == 0)
        fact_add(&tree->troubles,
                 "the main thread waits for another, which `lanltrace stacks --threads` shows",
                 snapshot->rank, snapshot->rank);
}

static bool recurs(struct call_path path, size_t at)
{
    for (size_t i = 0; i < path.count; i++)
        if (i != at && !strcmp(path.steps[i].function, path.steps[at].function))
            return true;
    return false;
}

static void add_thread(struct stack_tree *tree, struct symbolizer *symbolizer,
                       const struct snapshot *snapshot, const struct thread_stack *thread)
{
    struct call_path whole = call_path_of(symbolizer, snapshot, thread);
    struct visit visit = {.snapshot = snapshot,
                          .visitor = (uint64_t)tree->sample_count << 32 | snapshot->rank};
    enter(&visit, &tree->root);
    tree->root.has_first_thread = true;
    if (thread == snapshot->threads)
        add_globals(tree, &visit, &whole);
    if (!(tree->detail & TREE_FULL_NAMES))
        call_path_abridge(&whole);
    struct call_path path = whole;
    if (!(tree->detail & TREE_ALL_FRAMES)) {
        call_path_hide_interpreter(&whole);
        call_path_fold_unnamed(&whole, snapshot);
        path = call_path_essentials(whole);
    }
    bool shows_variables =
        !(tree->detail & TREE_NO_VARIABLES) &&
        (!tree->variable_ranks || rank_set_has(tree->variable_ranks, snapshot->rank));
    for (size_t i = 0; i < path.count; i++) {
        enter(&visit, find_child(visit.node, &path.steps[i], tree->detail & TREE_LINES));
        visit.node->has_first_thread |= thread == snapshot->threads;
        /* Variables that nobody asked for must not keep a deep recursion from folding. */
        if (shows_variables && !(tree->variable_ranks && recurs(path, i)))
            variables_visit(snapshot, &path.steps[i], add_variable, &visit);
    }
    call_path_release(&whole);
    end_thread(tree, &visit, thread);
}

static void add_ranks(struct rank_set *set, const struct rank_set *more)
{
    for (size_t i = 0; i < more->range_count; i++)
        rank_set_add_range(set, more->ranges[i].first, more->ranges[i].last);
}

/* Ranks whose stacks end where others go deeper get a branch, or they would not be seen. */
static void branch_off_ending_ranks(struct stack_node *node)
{
    bool goes_deeper = false;
    for (size_t i = 0; i < node->child_count; i++)
        goes_deeper |= node->children[i]->has_first_thread;
    if (!node->ending_visits || !goes_deeper)
        return;
    struct stack_node *own = find_child(
        node, &(struct call_step){"(in its own code)", &(struct source_frame){0}, .depth = 0},
        false);
    own->has_first_thread = true;
    own->visits += node->ending_visits;
    add_ranks(&own->ranks, &node->ending_ranks);
    add_ranks(&own->ending_ranks, &node->ending_ranks);
    for (size_t i = 0; i < node->blocked.values.count; i++) {
        const struct fact_value *value = node->blocked.values.entries[i]->value;
        for (size_t k = 0; k < value->ranks.range_count; k++)
            fact_add(&own->blocked, value->text, value->ranks.ranges[k].first,
                     value->ranks.ranges[k].last);
    }
    free(own->process);
    own->process = node->ending_process;
    node->ending_process = NULL;
    node->ending_visits = 0;
    fact_release(&node->blocked);
    rank_set_release(&node->ending_ranks);
    node->ending_ranks = (struct rank_set){0};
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

static void arrange(struct stack_tree *tree, struct stack_node *node)
{
    if (!node->child_count)
        return;
    branch_off_ending_ranks(node);
    qsort(node->children, node->child_count, sizeof(struct stack_node *), compare_nodes);
    /* Other threads come last, and set no standard for first ones. */
    const struct rank_set *most = NULL;
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i]->has_first_thread == node->children[0]->has_first_thread)
            most = &node->children[i]->ranks;
    bool has_majority = 2 * rank_set_size(most) > rank_set_size(&node->ranks);
    for (size_t i = 0; i < node->child_count; i++) {
        struct stack_node *child = node->children[i];
        /* Ranks that are on the common branch too only passed here, in one sample or thread. */
        child->is_odd = has_majority && 2 * rank_set_size(&child->ranks) <= rank_set_size(most) &&
                        !rank_set_has(most, child->ranks.ranges->first);
        child->starts_other_threads = node->has_first_thread && !child->has_first_thread;
        tree->odd_count += child->is_odd;
        arrange(tree, child);
    }
}

static void add_troubles(struct stack_tree *tree, const struct survey *survey)
{
    struct rank_set silent = survey_silent_ranks(survey);
    for (size_t i = 0; i < silent.range_count; i++)
        fact_add(&tree->troubles, survey_silence(survey), silent.ranges[i].first,
                 silent.ranges[i].last);
    rank_set_release(&silent);
    for (size_t i = 0; i < survey->count; i++) {
        const struct snapshot *snapshot = survey->snapshots[i];
        if (snapshot->state == 'T')
            fact_add(&tree->troubles, "stopped by a signal; CONT resumes it", snapshot->rank,
                     snapshot->rank);
        if (!snapshot->trouble)
            continue;
        char *trouble = display_sentence(text_of(snapshot->trouble));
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
            tree->program = display_sentence(text_of(basename(snapshot->program)));
        for (size_t t = 0; t < snapshot->thread_count; t++)
            add_thread(tree, symbolizer, snapshot, &snapshot->threads[t]);
    }
    add_troubles(tree, survey);
    tree->odd_count = 0;
    arrange(tree, &tree->root);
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

static void collect_odd_ranks(const struct stack_node *node, struct rank_set *ranks)
{
    if (node->is_odd)
        add_ranks(ranks, &node->ranks);
    for (size_t i = 0; i < node->child_count; i++)
        collect_odd_ranks(node->children[i], ranks);
}

void stack_tree_add_odd_ranks(const struct stack_tree *tree, struct rank_set *ranks)
{
    collect_odd_ranks(&tree->root, ranks);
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
