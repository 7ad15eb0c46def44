/* The names that a job used on each file system, replayed in order of time. Directories are nodes
 * too, so renaming one moves all that is below it. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/int_map.h"
#include "common/base/text.h"

/* Nodes are known by their numbers, from 1. */
struct name_node {
    uint32_t parent; /* 0 at the top of a file system */
    uint32_t file;   /* the caller's, and so is the next; 0 if none */
    uint32_t place;
    uint16_t name_size;
    bool is_removed, has_children;
    size_t name_at;
    int64_t first_change, last_change; /* when it was moved or removed; 0 if never */
};

struct name_tree { /* all zeros is an empty one */
    struct name_node *nodes;
    size_t count;
    struct buffer names;
    struct int_map children;
    uint64_t directory_changes; /* while this stays, so does the path of every directory */
};

static inline struct name_node *name_node(const struct name_tree *tree, uint32_t number)
{
    return &tree->nodes[number - 1];
}

/* These two make the nodes that are missing. */
uint32_t name_tree_child(struct name_tree *tree, uint32_t parent, struct text name);
uint32_t name_tree_walk(struct name_tree *tree, uint64_t store, struct text path);
/* Or 0. */
uint32_t name_tree_find(const struct name_tree *tree, uint32_t parent, struct text name);

void name_tree_remove(struct name_tree *tree, uint32_t number, int64_t time);
/* A removed node may be put back so. Does nothing if `parent` lies below the node. */
void name_tree_move(struct name_tree *tree, uint32_t node, uint32_t parent, struct text name,
                    int64_t time);
/* After the last change: frees what only changes need. */
void name_tree_settle(struct name_tree *tree);

/* Whether its path at `since` was surely still its path at `time`. */
bool name_tree_stayed(const struct name_tree *tree, uint32_t node, int64_t since, int64_t time);
bool name_tree_has(const struct name_tree *tree, uint32_t node);
/* Adds its path from the top of its file system. */
void put_node_path(struct buffer *path, const struct name_tree *tree, uint32_t number);

void name_tree_release(struct name_tree *tree);
