#include "reports/reader/mounts.h"

#include <stdlib.h>

#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/format/json_file.h"

#define MOUNTS_FILE "mounts.json"

void mounts_add(struct mounts *mounts, const char *point, const char *type, uint64_t block_size)
{
    ARRAY_APPEND(mounts->items, mounts->count,
                 (struct mount){copy_string(point), copy_string(type), block_size});
}

void mounts_release(struct mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++) {
        free(mounts->items[i].point);
        free(mounts->items[i].type);
    }
    free(mounts->items);
    *mounts = (struct mounts){0};
}

const struct mount *mounts_find(const struct mounts *mounts, struct text path)
{
    const struct mount *found = NULL;
    size_t deepest = 1;
    for (size_t i = 0; i < mounts->count; i++) {
        size_t length = strlen(mounts->items[i].point);
        if (length < deepest || length > path.size ||
            memcmp(path.data, mounts->items[i].point, length) != 0)
            continue;
        if (length == 1 || length == path.size || path.data[length] == '/') {
            found = &mounts->items[i];
            deepest = length;
        }
    }
    return found;
}

int mounts_load(struct mounts *mounts, const char *run_directory, struct error *error)
{
    json_t *root;
    if (json_file_load(run_directory, MOUNTS_FILE, &root, error) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(root); i++) {
        const char *point, *type;
        json_int_t block_size;
        if (json_unpack(json_array_get(root, i), "{ss ss sI}", "point", &point, "type", &type,
                        "block_size", &block_size) < 0)
            continue;
        mounts_add(mounts, point, type, block_size > 0 ? block_size : 0);
        word_unescape(mounts->items[mounts->count - 1].point);
        word_unescape(mounts->items[mounts->count - 1].type);
    }
    json_decref(root);
    return 0;
}

int mounts_save(const struct mounts *mounts, const char *run_directory, struct error *error)
{
    json_t *root = json_array();
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->items[i];
        char *point = word_escape(mount->point), *type = word_escape(mount->type);
        json_array_append_new(root, json_pack("{ss ss sI}", "point", point, "type", type,
                                              "block_size", (json_int_t)mount->block_size));
        free(point);
        free(type);
    }
    return json_file_save(run_directory, MOUNTS_FILE, root, error);
}
