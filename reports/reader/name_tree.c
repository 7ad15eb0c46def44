#include "reports/reader/name_tree.h"

#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"

static struct text name_of(const struct name_tree *tree, const struct name_node *node)
{
    return (struct text){tree->names.data + node->name_at, node->name_size};
}

static uint64_t key_of(uint32_t parent, struct text name)
{
    return hash_bytes(parent, name.data, name.size);
}

uint32_t name_tree_find(const struct name_tree *tree, uint32_t parent, struct text name)
{
    return (uintptr_t)int_map_get(&tree->children, key_of(parent, name));
}

static void attach(struct name_tree *tree, uint32_t number, uint32_t parent, struct text name)
{
    struct name_node *node = name_node(tree, number);
    node->parent = parent;
    node->name_at = tree->names.size;
    node->name_size = name.size;
    node->is_removed = false;
    buffer_room(&tree->names, name.size);
    put_bytes(&tree->names, name.data, name.size);
    if (parent)
        name_node(tree, parent)->has_children = true;
    int_map_put(&tree->children, key_of(parent, name), (void *)(uintptr_t)number);
}

uint32_t name_tree_child(struct name_tree *tree, uint32_t parent, struct text name)
{
    uint32_t number = name_tree_find(tree, parent, name);
    if (number)
        return number;
    ARRAY_APPEND(tree->nodes, tree->count, (struct name_node){0});
    attach(tree, tree->count, parent, name);
    return tree->count;
}

uint32_t name_tree_walk(struct name_tree *tree, uint64_t store, struct text path)
{
    uint32_t node = name_tree_child(tree, 0, (struct text){(const char *)&store, sizeof store});
    for (size_t start = 0, end; start < path.size; start = end + 1) {
        for (end = start; end < path.size && path.data[end] != '/';)
            end++;
        if (end > start)
            node = name_tree_child(tree, node, (struct text){path.data + start, end - start});
    }
    return node;
}

void name_tree_remove(struct name_tree *tree, uint32_t number, int64_t time)
{
    struct name_node *node = name_node(tree, number);
    if (!node->is_removed)
        int_map_remove(&tree->children, key_of(node->parent, name_of(tree, node)));
    node->is_removed = true;
    node->last_change = time;
    node->first_change = node->first_change ? node->first_change : time;
    tree->directory_changes += node->has_children;
}

void name_tree_move(struct name_tree *tree, uint32_t node, uint32_t parent, struct text name,
                    int64_t time)
{
    for (uint32_t above = parent; above; above = name_node(tree, above)->parent)
        if (above == node)
            return;
    uint32_t replaced = name_tree_find(tree, parent, name);
    if (replaced)
        name_tree_remove(tree, replaced, time);
    name_tree_remove(tree, node, time);
    attach(tree, node, parent, name);
}

void name_tree_settle(struct name_tree *tree)
{
    int_map_clear(&tree->children, NULL);
}

bool name_tree_stayed(const struct name_tree *tree, uint32_t number, int64_t since, int64_t time)
{
    for (const struct name_node *node; number; number = node->parent) {
        node = name_node(tree, number);
        bool went_then = node->is_removed && node->last_change == since;
        if ((node->last_change > since || went_then) && node->first_change <= time)
            return false;
    }
    return true;
}

bool name_tree_has(const struct name_tree *tree, uint32_t node)
{
    while (node && !name_node(tree, node)->is_removed)
        node = name_node(tree, node)->parent;
    return !node;
}

void put_node_path(struct buffer *path, const struct name_tree *tree, uint32_t number)
{
    size_t size = 0;
    for (const struct name_node *node = name_node(tree, number); node->parent;
         node = name_node(tree, node->parent))
        size += 1 + node->name_size;
    char *end = buffer_room(path, size) + size;
    for (const struct name_node *node = name_node(tree, number); node->parent;
         node = name_node(tree, node->parent)) {
        end = memcpy(end - node->name_size, name_of(tree, node).data, node->name_size);
        *--end = '/';
    }
    path->size += size;
}

void name_tree_release(struct name_tree *tree)
{
    name_tree_settle(tree);
    free(tree->nodes);
    buffer_release(&tree->names);
}
