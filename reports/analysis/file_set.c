#include "reports/analysis/file_set.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/base/quote.h"
#include "reports/reader/files.h"

/* Pipes and sockets get one entry between them: a job can make any number. */
static struct text name_key(struct text path)
{
    return path_is_absolute(path) ? path : text_of("");
}

static struct file *create_file(struct file_set *set, struct text path, struct whereabouts where)
{
    struct file *file = allocate(sizeof *file);
    file->path = path;
    file->index = set->count;
    file->class = run_path_class(set->run, where.path);
    file->mount = where.mount;
    bool known = file->mount && file->mount->block_size;
    file->block_size = known ? file->mount->block_size : ASSUMED_BLOCK_SIZE;
    ARRAY_APPEND(set->all, set->count, file);
    return file;
}

static struct file *enter_name(struct file_set *set, const struct stream *stream,
                               const struct record *call, struct text path)
{
    struct string_entry *entry = string_map_enter(&set->by_name, name_key(path));
    if (!entry->value)
        entry->value = create_file(set, entry->name,
                                   entry->name.size
                                       ? run_name_whereabouts(set->run, stream, call, &set->scratch)
                                       : (struct whereabouts){0});
    return entry->value;
}

struct file *file_set_enter(struct file_set *set, const struct stream *stream,
                            const struct record *call)
{
    uint32_t number = run_file_of(set->run, stream, call);
    if (!number)
        return enter_name(set, stream, call, call->call.path);
    struct file *file = int_map_get(&set->by_number, number);
    if (file)
        return file;
    struct whereabouts origin = run_file_origin(set->run, number, &set->scratch);
    if (!path_is_absolute(origin.path))
        return enter_name(set, stream, call, origin.path);
    struct text path = path_is_absolute(call->call.path) ? call->call.path : origin.path;
    file = create_file(set, string_map_enter(&set->by_name, path)->name, origin);
    file->number = number;
    if (origin.path.size == 1) /* runtimes open the root, which holds nobody's data */
        file->class = PATH_SYSTEM;
    int_map_put(&set->by_number, number, file);
    return file;
}

struct file *file_set_adopt(struct file_set *set, struct file *file)
{
    struct file *known = file->number ? int_map_get(&set->by_number, file->number) : NULL;
    if (known)
        return known;
    struct string_entry *name = string_map_enter(&set->by_name, file->path);
    if (file->number)
        int_map_put(&set->by_number, file->number, file);
    else if (name->value)
        return name->value;
    else
        name->value = file;
    file->path = name->name;
    file->index = set->count;
    ARRAY_APPEND(set->all, set->count, file);
    return file;
}

const struct file *file_set_find(const struct file_set *set, const struct stream *stream,
                                 const struct record *call)
{
    uint32_t number = run_file_of(set->run, stream, call);
    if (number)
        return int_map_get(&set->by_number, number);
    const struct string_entry *entry = string_map_find(&set->by_name, name_key(call->call.path));
    return entry ? entry->value : NULL;
}

void file_set_release(struct file_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        struct file *file = set->all[i];
        if (!file)
            continue;
        tally_release(&file->sizes);
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            tally_release(&file->layouts[direction].strides);
            tally_release(&file->layouts[direction].periods);
            free(file->layouts[direction].extents);
        }
        free(file);
    }
    free(set->all);
    int_map_clear(&set->by_number, NULL);
    string_map_clear(&set->by_name, NULL);
    buffer_release(&set->scratch);
}

struct text file_final_path(const struct run *run, const struct file *file, struct buffer *scratch)
{
    return file->number ? run_final_path(run, file->number, scratch) : (struct text){0};
}

char *file_display_name(const struct run *run, const struct file *file)
{
    struct buffer first = {0}, last = {0};
    struct text name = file->path;
    if (file->number) {
        struct text origin = run_file_origin(run, file->number, &first).path;
        struct text final = run_final_path(run, file->number, &last);
        if (final.data && !text_equal(final, origin))
            name = final;
        /* Such as /dev/stdout, which says nothing of the file. */
        else if (run_path_class(run, name) != file->class)
            name = origin;
    }
    char *shown = display_name(name);
    buffer_release(&first);
    buffer_release(&last);
    return shown;
}
