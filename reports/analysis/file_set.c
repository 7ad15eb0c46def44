#include "reports/analysis/file_set.h"

#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/base/quote.h"
#include "reports/analysis/name_family.h"
#include "reports/reader/files.h"

enum {
    FOLDED_ENTRIES_OF_A_KIND = 2000
};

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
    if (set->scope->app_path && path_is_absolute(where.path) &&
        (pattern_matches(set->scope->app_path, path) ||
         pattern_matches(set->scope->app_path, where.path)))
        file->class = PATH_APP;
    file->family = name_family_hash(path);
    file->mount = where.mount;
    bool known = file->mount && file->mount->block_size;
    file->block_size = known ? file->mount->block_size : ASSUMED_BLOCK_SIZE;
    ARRAY_APPEND(set->all, set->count, file);
    return file;
}

enum folding {
    BY_PATTERN,
    BY_DIRECTORY,
    BY_NOTHING,
    FOLDINGS,
};

/* Each run of digits becomes a star. */
static struct text fold(struct buffer *key, struct text path, enum folding folding)
{
    key->size = 0;
    if (folding != BY_NOTHING)
        put_name_family(key, folding == BY_PATTERN ? path : path_split(path).directory, '*');
    put_string(key, folding == BY_PATTERN ? "" : "/*");
    return (struct text){key->data, key->size};
}

static struct file *find_folded(const struct file_set *set, struct text path)
{
    struct buffer key = {0};
    const struct string_entry *entry = NULL;
    for (int folding = 0; !entry && folding < FOLDINGS; folding++)
        entry = string_map_find(&set->folded, fold(&key, path, folding));
    buffer_release(&key);
    return entry ? entry->value : NULL;
}

static struct file *enter_folded(struct file_set *set, struct whereabouts where)
{
    size_t folding = set->folded.count / FOLDED_ENTRIES_OF_A_KIND;
    struct file *file = find_folded(set, where.path);
    if (file)
        return file;
    struct buffer key = {0};
    struct string_entry *entry = string_map_enter(
        &set->folded, fold(&key, where.path, folding < BY_NOTHING ? folding : BY_NOTHING));
    buffer_release(&key);
    entry->value = file = create_file(set, entry->name, where);
    file->is_folded = true;
    return file;
}

/* A name that was opened counts as a file, once for each rank. */
static struct file *fold_name(struct file_set *set, const struct call_record *call,
                              struct text path)
{
    struct file *file =
        enter_folded(set, (struct whereabouts){path, mounts_find(run_mounts(set->run), path), 0});
    size_t known = set->folded_names.count;
    if (call->fd >= 0)
        int_map_put(&set->folded_names, hash_bytes(0, path.data, path.size), file);
    file->folded += set->folded_names.count - known;
    return file;
}

static struct file *enter_name(struct file_set *set, const struct stream *stream,
                               const struct record *call, struct text path)
{
    if (set->by_name.count > DESCRIBED_FILES_MAX && !set->scope->lists_every_file &&
        path_is_absolute(path) && !string_map_find(&set->by_name, path))
        return fold_name(set, &call->call, path);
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
    if (set->fates && set->fates[number] != FILE_IS_DESCRIBED) {
        file = enter_folded(set, origin);
        file->folded += atomic_exchange(&set->fates[number], FILE_IS_FOLDED) == FILE_IS_TO_FOLD;
        return file;
    }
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
    struct string_entry *name =
        string_map_enter(file->is_folded ? &set->folded : &set->by_name, file->path);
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
    const struct string_entry *entry =
        number ? NULL : string_map_find(&set->by_name, name_key(call->call.path));
    const struct file *file = number  ? int_map_get(&set->by_number, number)
                              : entry ? entry->value
                                      : NULL;
    if (file || !set->folded.count)
        return file;
    struct buffer scratch = {0};
    struct text path = number ? run_file_origin(set->run, number, &scratch).path : call->call.path;
    file = path_is_absolute(path) ? find_folded(set, path) : NULL;
    buffer_release(&scratch);
    return file;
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
    string_map_clear(&set->folded, NULL);
    int_map_clear(&set->folded_names, NULL);
    buffer_release(&set->scratch);
}

struct text file_final_path(const struct run *run, const struct file *file, struct buffer *scratch)
{
    return file->number ? run_final_path(run, file->number, scratch) : (struct text){0};
}

struct text file_shown_path(const struct run *run, const struct file *file, struct buffer *scratch)
{
    if (!file->number)
        return file->path;
    struct buffer first = {0};
    struct text origin = run_file_origin(run, file->number, &first).path;
    struct text final = run_final_path(run, file->number, scratch), name = file->path;
    if (final.data && !text_equal(final, origin))
        name = final;
    /* Such as /dev/stdout, which says nothing of the file. */
    else if (!text_equal(name, origin) && run_path_class(run, name) != file->class)
        name = run_file_origin(run, file->number, scratch).path;
    buffer_release(&first);
    return name;
}

char *file_display_name(const struct run *run, const struct file *file)
{
    struct buffer scratch = {0};
    char *shown = display_name(file_shown_path(run, file, &scratch));
    buffer_release(&scratch);
    return shown;
}
