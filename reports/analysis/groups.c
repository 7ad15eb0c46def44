#include "reports/analysis/groups.h"

#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "reports/analysis/name_family.h"

void groups_count(struct groups *groups, struct text name, uint64_t members,
                  const struct traffic *traffic)
{
    struct string_entry *entry = string_map_enter(&groups->by_name, name);
    if (!entry->value) {
        entry->value =
            copy_bytes(&(struct group){entry->name, .index = entry->index}, sizeof(struct group));
        ARRAY_APPEND(groups->sorted, groups->count, entry->value);
    }
    struct group *group = entry->value;
    group->members += members;
    traffic_add(&group->traffic, traffic);
    traffic_forget_busy_time(&group->traffic);
}

static int most_time_first(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    int order = COMPARE(traffic_time(&b->traffic), traffic_time(&a->traffic));
    return order ? order : COMPARE(a->index, b->index);
}

void groups_finish(struct groups *groups)
{
    if (groups->count)
        qsort(groups->sorted, groups->count, sizeof(struct group *), most_time_first);
}

void groups_clear(struct groups *groups)
{
    string_map_clear(&groups->by_name, free);
    free(groups->sorted);
    *groups = (struct groups){0};
}

struct groups groups_by_directory(const struct file_set *files)
{
    struct groups groups = {0};
    struct buffer scratch = {0};
    for (size_t i = 0; i < files->count; i++) {
        const struct file *file = files->all[i];
        if (file->class != PATH_APP || !traffic_calls(&file->traffic))
            continue;
        struct text path = file_shown_path(files->run, file, &scratch);
        bool is_own = file->is_directory || !path_is_absolute(path);
        groups_count(&groups, is_own ? path : path_split(path).directory, file_count_of(file),
                     &file->traffic);
    }
    buffer_release(&scratch);
    groups_finish(&groups);
    return groups;
}

static struct text pattern_of(const struct file_set *files, const struct file *file,
                              struct buffer scratch[2])
{
    scratch[1].size = 0;
    put_name_family(&scratch[1], file_shown_path(files->run, file, &scratch[0]), '*');
    return (struct text){scratch[1].data, scratch[1].size};
}

/* They are counted first, since a group is large and most names may be one of a kind. */
struct groups groups_by_pattern(const struct file_set *files)
{
    struct groups groups = {0};
    struct int_map counts = {0};
    struct buffer scratch[2] = {0};
    for (int adds = 0; adds < 2; adds++) {
        for (size_t i = 0; i < files->count; i++) {
            const struct file *file = files->all[i];
            if (file->class != PATH_APP || !file_count_of(file))
                continue;
            struct text pattern = pattern_of(files, file, scratch);
            uint64_t key = hash_bytes(0, pattern.data, pattern.size);
            uintptr_t count = (uintptr_t)int_map_get(&counts, key);
            if (!adds)
                int_map_put(&counts, key, (void *)(count + file_count_of(file)));
            else if (count > 1)
                groups_count(&groups, pattern, file_count_of(file), &file->traffic);
        }
    }
    int_map_clear(&counts, NULL);
    buffer_release(&scratch[0]);
    buffer_release(&scratch[1]);
    groups_finish(&groups);
    return groups;
}
