/* What files.h answers from. Only this folder may include it. */
#pragma once

#include "reports/reader/name_tree.h"
#include "reports/reader/run.h"

/* A RECORD_MOUNT. */
struct seen_mount {
    const struct mount *mount;
    uint64_t store;
    struct text at, root;
};

/* A RECORD_PLACE. */
struct seen_place {
    uint32_t number; /* from 1 */
    struct text path;
    const struct seen_mount *mount; /* or NULL */
    uint64_t store;
    struct text stored_path; /* from the top of its file system */
    uint64_t hash;           /* of those two */
    uint32_t node;           /* while the tree has had this many changes: */
    uint64_t directory_changes;
};

struct known_file {
    const struct mount *mount; /* or NULL */
    size_t name_at;            /* in the tree's names */
    uint16_t name_size;
    bool has_key;
    uint32_t place;      /* or 0; these are of its first open */
    uint32_t final_node; /* or 0 */
};

/* From this time, a path led to this node, which was this file. */
struct binding {
    uint64_t path_hash;
    int64_t since;
    uint32_t node, file;
};

/* From a stream's ids to the table's numbers. */
struct id_list {
    uint32_t *numbers;
    size_t count;
};

struct stream_ids {
    struct int_map mounts;
    struct id_list places, files;
};

struct file_table {
    bool is_loaded;
    struct stream_ids *streams;
    struct string_map mounts, seen_mounts, places;
    struct name_tree tree;
    struct known_file *files;
    size_t file_count;
    struct binding *bindings; /* by hash, then time */
    size_t binding_count;
};

void file_table_load(struct file_table *table, const struct run *run);
/* Accepts NULL. */
void file_table_destroy(struct file_table *table, size_t streams);

static inline uint32_t id_list_get(const struct id_list *list, int64_t id)
{
    return (uint64_t)id < list->count ? list->numbers[id] : 0;
}

/* NULL for 0. */
static inline struct seen_place *file_table_place(const struct file_table *table, uint32_t number)
{
    return number ? table->places.entries[number - 1]->value : NULL;
}
