#include "reports/reader/files.h"

#include <errno.h>

#include "common/base/hash.h"
#include "common/base/path_resolve.h"
#include "reports/reader/file_table.h"
#include "reports/reader/private.h"

static const struct file_table *table_of(const struct run *run)
{
    if (!run->files->is_loaded)
        file_table_load(run->files, run);
    return run->files;
}

uint32_t run_file_count(const struct run *run)
{
    return table_of(run)->file_count;
}

static const struct seen_place *place_of(const struct file_table *table,
                                         const struct stream *stream,
                                         const struct call_record *call)
{
    if (call->file >= 0 || call->file == UNKNOWN || !path_is_absolute(call->path))
        return NULL;
    return file_table_place(table, id_list_get(&table->streams[stream->index].places, -call->file));
}

/* The last that was made by `time`, or NULL. */
static const struct binding *find_binding(const struct file_table *table, uint64_t hash,
                                          int64_t time)
{
    size_t low = 0, high = table->binding_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct binding *binding = &table->bindings[middle];
        if (binding->path_hash < hash || (binding->path_hash == hash && binding->since <= time))
            low = middle + 1;
        else
            high = middle;
    }
    return low && table->bindings[low - 1].path_hash == hash ? &table->bindings[low - 1] : NULL;
}

uint32_t run_file_of(const struct run *run, const struct stream *stream, const struct record *call)
{
    if (!call->call.file)
        return 0;
    const struct file_table *table = table_of(run);
    if (call->call.file > 0)
        return id_list_get(&table->streams[stream->index].files, call->call.file);
    const struct seen_place *place = place_of(table, stream, &call->call);
    if (!place || call->call.result == -ENOENT)
        return 0;
    struct text name = path_split(call->call.path).name;
    int64_t time = run_time(run, stream, call->time);
    const struct binding *binding =
        find_binding(table, hash_bytes(place->hash, name.data, name.size), time);
    return binding && name_tree_stayed(&table->tree, binding->node, binding->since, time)
               ? binding->file
               : 0;
}

static struct text join(struct buffer *scratch, struct text directory, struct text name)
{
    scratch->size = 0;
    return path_resolve(buffer_room(scratch, directory.size + name.size + 2), directory, name);
}

struct whereabouts run_file_origin(const struct run *run, uint32_t number, struct buffer *scratch)
{
    const struct file_table *table = table_of(run);
    const struct known_file *file = &table->files[number - 1];
    const struct seen_place *place = file_table_place(table, file->place);
    struct text name = {table->tree.names.data + file->name_at, file->name_size};
    return (struct whereabouts){place ? join(scratch, place->path, name) : name, file->mount,
                                place ? place->store : 0};
}

struct whereabouts run_name_whereabouts(const struct run *run, const struct stream *stream,
                                        const struct record *call, struct buffer *scratch)
{
    struct text path = call->call.path;
    const struct seen_place *place = place_of(table_of(run), stream, &call->call);
    if (!place)
        return (struct whereabouts){path, mounts_find(&run->mounts, path), 0};
    return (struct whereabouts){join(scratch, place->path, path_split(path).name),
                                place->mount ? place->mount->mount : NULL, place->store};
}

struct text run_final_path(const struct run *run, uint32_t file, struct buffer *scratch)
{
    const struct file_table *table = table_of(run);
    uint32_t node = table->files[file - 1].final_node;
    if (!node)
        return (struct text){0};
    const struct seen_mount *mount =
        file_table_place(table, name_node(&table->tree, node)->place)->mount;
    struct buffer stored = {0};
    put_node_path(&stored, &table->tree, node);
    struct text inner =
        path_within(mount ? mount->root : text_of("/"),
                    stored.size ? (struct text){stored.data, stored.size} : text_of("/"));
    struct text path = {0};
    if (inner.data)
        path = join(scratch, mount ? mount->at : text_of("/"), text_from(inner, 1));
    buffer_release(&stored);
    return path;
}
