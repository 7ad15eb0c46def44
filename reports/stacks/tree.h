/* Stacks merged into one prefix tree, each node labelled with the ranks that passed through it.
 * All of its texts can be printed. */
#pragma once

#include "common/format/survey.h"
#include "reports/stacks/fact.h"
#include "reports/symbols/symbolizer.h"

enum tree_detail {
    TREE_LINES = 1 << 0,        /* calls from different lines of a function are different nodes */
    TREE_ALL_FRAMES = 1 << 1,   /* also those above main and inside MPI */
    TREE_FULL_NAMES = 1 << 2,   /* of C++ */
    TREE_NO_VARIABLES = 1 << 3, /* of frames, even if the snapshots have them */
};

struct stack_node {
    char *function;
    char *file; /* or NULL */
    int line;
    bool is_inlined;
    bool has_first_thread;     /* of some rank */
    bool starts_other_threads; /* no first thread came here, but one came to its parent */
    bool is_odd;               /* few ranks came this way, where many took another */
    struct rank_set ranks;
    struct rank_set ending_ranks; /* whose first thread goes no deeper */
    uint64_t visits;              /* by how many snapshots */
    uint64_t ending_visits;
    char *ending_process; /* the first of the ending ranks, as below */
    uint64_t last_visitor;
    char *process;       /* the first to come here, as "pid 12 on n01" */
    struct fact blocked; /* values like "blocked in read on /data/in" */
    size_t variable_count;
    struct fact *variables;
    size_t child_count;
    struct stack_node **children; /* fewest ranks first */
};

struct stack_tree {
    unsigned detail;
    char *program; /* the lowest rank's, without its directory; NULL until there is one */
    unsigned sample_count;
    unsigned odd_count; /* of branches */
    /* These may be set before the first sample, and are borrowed. */
    const struct rank_set *variable_ranks; /* the only ones whose variables are shown; or NULL */
    const char *const *globals;            /* names of variables to show at the root */
    size_t global_count;
    struct stack_node root;
    struct fact troubles; /* values like "did not answer" */
};

struct stack_tree *stack_tree_create(unsigned detail);
/* Accepts NULL. */
void stack_tree_destroy(struct stack_tree *tree);
/* Merges every thread of one more sample. The tree keeps nothing of the survey. */
void stack_tree_add(struct stack_tree *tree, struct symbolizer *symbolizer,
                    const struct survey *survey);

/* The ranks of each distinct stack of a first thread, in the order that the text shows them. The
 * caller frees the array, whose sets still belong to the tree. */
struct rank_set *stack_tree_groups(const struct stack_tree *tree, size_t *count);

/* Adds the ranks of the odd branches. */
void stack_tree_add_odd_ranks(const struct stack_tree *tree, struct rank_set *ranks);

/* Whether a child starts a branch, rather than carry on its parent's. */
bool stack_node_branches(const struct stack_node *parent, const struct stack_node *child);
/* Where a function calls itself with nothing more to show: the last of those nodes, and in
 * `times` how many they are. Otherwise the node itself, once. */
const struct stack_node *stack_node_last_repeat(const struct stack_node *node, size_t *times);
/* Nodes with the same ranks get the same pale colour, as 0xRRGGBB. */
unsigned stack_node_color(const struct stack_node *node);
