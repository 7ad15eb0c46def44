#include "reports/analysis/comparison.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/analysis/name_family.h"

static struct text last_component(struct text path)
{
    const char *slash = path.size ? memrchr(path.data, '/', path.size) : NULL;
    return slash && path.size > 1 ? text_from(path, slash + 1 - path.data) : path;
}

static void *enter(struct string_map *map, struct text name, size_t size)
{
    struct string_entry *entry = string_map_enter(map, name);
    if (!entry->value)
        *(struct text *)(entry->value = allocate(size)) = entry->name;
    return entry->value;
}

static void match_side(struct comparison *comparison, int side)
{
    const struct analysis *analysis = comparison->analyses[side];
    struct buffer path = {0}, name = {0};
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++) {
        const struct file *file = analysis->files[i];
        name.size = 0;
        put_name_family(&name, last_component(file_shown_path(analysis->run, file, &path)), '*');
        struct matched_files *match =
            enter(&comparison->files, (struct text){name.size ? name.data : "", name.size},
                  sizeof *match);
        match->files[side] += file_count_of(file);
        traffic_add(&match->traffic[side], &file->traffic);
        traffic_forget_busy_time(&match->traffic[side]);
    }
    for (size_t i = 0; i < analysis->sites.line_count; i++) {
        const struct io_site *line = &analysis->sites.lines[i];
        struct matched_line *match =
            enter(&comparison->lines, last_component(text_of(line->location)), sizeof *match);
        match->sites[side].location = line->location;
        match->sites[side].is_estimated |= line->is_estimated;
        for (int measure = 0; measure < MEASURES; measure++)
            match->sites[side].amounts[measure] += line->amounts[measure];
    }
    buffer_release(&path);
    buffer_release(&name);
}

static double time_of_files(const void *value)
{
    const struct matched_files *match = value;
    return (double)traffic_time(&match->traffic[BEFORE]) +
           (double)traffic_time(&match->traffic[AFTER]);
}

static double time_of_line(const void *value)
{
    const struct matched_line *match = value;
    return match->sites[BEFORE].amounts[BY_TIME] + match->sites[AFTER].amounts[BY_TIME];
}

struct timing {
    double (*of)(const void *value);
};

static int most_time_first(const void *left, const void *right, void *context)
{
    const struct string_entry *a = *(struct string_entry *const *)left;
    const struct string_entry *b = *(struct string_entry *const *)right;
    const struct timing *time = context;
    int order = COMPARE(time->of(b->value), time->of(a->value));
    return order ? order : COMPARE(a->index, b->index);
}

static void sort_matches(struct string_map *map, struct timing time)
{
    if (map->count)
        qsort_r(map->entries, map->count, sizeof(struct string_entry *), most_time_first, &time);
}

struct comparison comparison_make(const struct analysis *before, const struct analysis *after)
{
    struct comparison comparison = {.analyses = {before, after}};
    for (int side = 0; side < SIDES; side++) {
        comparison.findings[side] = findings_make(comparison.analyses[side]);
        match_side(&comparison, side);
    }
    sort_matches(&comparison.files, (struct timing){time_of_files});
    sort_matches(&comparison.lines, (struct timing){time_of_line});
    return comparison;
}

void comparison_release(struct comparison *comparison)
{
    for (int side = 0; side < SIDES; side++)
        findings_release(&comparison->findings[side]);
    string_map_clear(&comparison->files, free);
    string_map_clear(&comparison->lines, free);
}

bool finding_is_only_on(const struct comparison *comparison, int side,
                        const struct finding *finding)
{
    const struct findings *others = &comparison->findings[!side];
    for (size_t i = 0; i < others->count; i++)
        if (strcmp(others->items[i].kind, finding->kind) == 0)
            return false;
    return true;
}
