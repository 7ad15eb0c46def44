#include "reports/analysis/access_pattern.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/string_map.h"
#include "reports/analysis/name_family.h"

enum {
    MANY_JUMPS_BACK = 32 /* more than a header that is brought up to date would make */
};

const char *const access_pattern_names[ACCESS_PATTERNS] = {"single", "n-n", "n-1-segmented",
                                                           "n-1-strided", "other"};

static int by_start(const void *left, const void *right)
{
    const struct interval *a = left, *b = right;
    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(a->last, b->last);
}

/* Neighbours may share a halo. */
static bool extents_are_apart(struct layout *layout)
{
    qsort(layout->extents, layout->extent_count, sizeof *layout->extents, by_start);
    double all = 0, common = 0;
    struct interval reached = {0};
    for (size_t i = 0; i < layout->extent_count; i++) {
        int64_t size = interval_size(interval_common(reached, layout->extents[i]));
        common += size > 0 ? (double)size : 0;
        all += (double)interval_size(layout->extents[i]);
        interval_widen(&reached, layout->extents[i]);
    }
    return common <= all / 10;
}

/* The value of at least half of all jumps, or 0. */
static int64_t usual(const struct tally *tally, uint64_t jumps)
{
    return tally->count && 2 * tally->entries[0].count >= jumps ? tally->entries[0].value : 0;
}

static enum access_pattern shared_pattern(struct file *file, enum activity direction)
{
    struct layout *layout = &file->layouts[direction];
    if (layout->extent_count < 2 ||
        layout->coverage.shared > file->traffic.flows[direction].bytes / 4)
        return ACCESS_OTHER;
    if (extents_are_apart(layout))
        return ACCESS_SEGMENTED;
    file->period = usual(&layout->periods, layout->jumps);
    if (!file->period && (!layout->jumps || 10 * layout->forward_jumps < 9 * layout->jumps))
        return ACCESS_OTHER;
    file->stride = usual(&layout->strides, layout->jumps);
    return ACCESS_STRIDED;
}

/* A file of one rank is ACCESS_SINGLE until its siblings are found. */
static enum access_pattern own_pattern(struct file *file)
{
    if (file->is_folded)
        return file->ranks.count > 1 ? ACCESS_OTHER : ACCESS_SINGLE;
    uint32_t writers = file->layouts[WRITING].ranks, readers = file->layouts[READING].ranks;
    if (writers > 1)
        return shared_pattern(file, WRITING);
    enum access_pattern read = readers > 1 ? shared_pattern(file, READING) : ACCESS_SINGLE;
    if (read == ACCESS_OTHER && writers)
        return ACCESS_SINGLE;
    return writers || readers || file->ranks.count == 1 ? read : ACCESS_OTHER;
}

static uint32_t owner_of(const struct file *file)
{
    for (int direction = WRITING; direction >= READING; direction--)
        if (file->layouts[direction].ranks)
            return file->layouts[direction].first_rank;
    return file->ranks.ranges[0].first;
}

static void put_family(struct buffer *key, const struct file *file)
{
    put_name_family(key, file->path, '0');
}

static void put_directory(struct buffer *key, const struct file *file)
{
    const char *slash = memrchr(file->path.data, '/', file->path.size);
    put_bytes(key, file->path.data, slash - file->path.data);
}

static void put_directory_and_size(struct buffer *key, const struct file *file)
{
    put_directory(key, file);
    put_char(key, '/');
    put_unsigned(key, traffic_bytes(&file->traffic));
}

struct siblings {
    struct int_map owners;
    struct file **files;
    size_t count;
};

static void destroy_siblings(void *value)
{
    struct siblings *siblings = value;
    int_map_clear(&siblings->owners, NULL);
    free(siblings->files);
    free(siblings);
}

/* Files of one rank each are N-N if those with the same key have enough owners between them. */
static void find_siblings(struct file *const *files, size_t count, uint64_t owners_needed,
                          void (*put_key)(struct buffer *key, const struct file *file))
{
    struct string_map groups = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < count; i++) {
        if (files[i]->pattern != ACCESS_SINGLE || files[i]->class == PATH_OTHER)
            continue;
        key.size = 0;
        put_char(&key, (char)files[i]->class);
        put_key(&key, files[i]);
        struct string_entry *entry = string_map_enter(&groups, (struct text){key.data, key.size});
        if (!entry->value)
            entry->value = allocate(sizeof(struct siblings));
        struct siblings *siblings = entry->value;
        int_map_put(&siblings->owners, owner_of(files[i]), siblings);
        ARRAY_APPEND(siblings->files, siblings->count, files[i]);
    }
    for (size_t i = 0; i < groups.count; i++) {
        const struct siblings *siblings = groups.entries[i]->value;
        for (size_t k = 0; siblings->owners.count >= owners_needed && k < siblings->count; k++)
            siblings->files[k]->pattern = ACCESS_N_N;
    }
    buffer_release(&key);
    string_map_clear(&groups, destroy_siblings);
}

void access_patterns_name(struct file *const *files, size_t count, uint64_t ranks)
{
    for (size_t i = 0; i < count; i++)
        files[i]->pattern = own_pattern(files[i]);
    find_siblings(files, count, 2, put_family);
    find_siblings(files, count, 2, put_directory_and_size);
    find_siblings(files, count, ranks > 2 ? ranks : 2, put_directory);
    for (size_t i = 0; i < count; i++)
        if (files[i]->pattern == ACCESS_SINGLE && files[i]->layouts[READING].ranks > 1)
            files[i]->pattern = ACCESS_OTHER;
}

bool traffic_is_random(const struct traffic *traffic)
{
    uint64_t backward = traffic->symptoms[SYMPTOM_BACKWARD].count;
    return backward >= MANY_JUMPS_BACK && backward > traffic_requests(traffic) / 5;
}
