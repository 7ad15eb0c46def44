#include "reports/analysis/analysis.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/analysis/access_pattern.h"
#include "reports/analysis/gather.h"
#include "reports/reader/transfer.h"

/* Never by name, so that an anonymised run has the same order. */
static int busier_first(const struct traffic *a, const struct traffic *b)
{
    return traffic_bytes(a) != traffic_bytes(b) ? COMPARE(traffic_bytes(b), traffic_bytes(a))
                                                : COMPARE(traffic_calls(b), traffic_calls(a));
}

static int compare_files(const void *left, const void *right)
{
    const struct file *a = *(struct file *const *)left, *b = *(struct file *const *)right;
    int order =
        a->class != b->class ? COMPARE(a->class, b->class) : busier_first(&a->traffic, &b->traffic);
    return order ? order : COMPARE(a->index, b->index);
}

static int compare_mounts(const void *left, const void *right)
{
    const struct mount_traffic *a = left, *b = right;
    int order = busier_first(&a->traffic, &b->traffic);
    return order ? order : COMPARE(a->first_file, b->first_file);
}

/* The tracers' and the launch host's tables both have them. */
static bool is_same_mount(const struct mount *a, const struct mount *b)
{
    return a == b || (a && b && strcmp(a->point, b->point) == 0 && strcmp(a->type, b->type) == 0);
}

static void add_to_mount(struct analysis *analysis, const struct file *file)
{
    size_t at = 0;
    while (at < analysis->mount_count && !is_same_mount(analysis->mounts[at].mount, file->mount))
        at++;
    if (at == analysis->mount_count)
        ARRAY_APPEND(analysis->mounts, analysis->mount_count,
                     (struct mount_traffic){.mount = file->mount,
                                            .block_size = file->block_size,
                                            .first_file = file->index});
    analysis->mounts[at].files += file_is_listed(file);
    traffic_add(&analysis->mounts[at].traffic, &file->traffic);
}

static void finish_layout(struct layout *layout, uint64_t bytes)
{
    tally_finish(&layout->strides);
    tally_finish(&layout->periods);
    struct coverage *coverage = &layout->coverage;
    coverage_release(coverage);
    /* An estimate can overshoot. */
    coverage->repeated = coverage->repeated < bytes ? coverage->repeated : bytes;
    coverage->shared = coverage->shared < bytes ? coverage->shared : bytes;
}

static void finish_file(struct analysis *analysis, struct file *file)
{
    tally_finish(&file->sizes);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        finish_layout(&file->layouts[direction], file->traffic.flows[direction].bytes);
    if (file->class == PATH_APP)
        add_to_mount(analysis, file);
    file->is_directory &= !traffic_requests(&file->traffic);
    if (file_is_listed(file) && file->class != PATH_OTHER) {
        analysis->listed[file->class]++;
        ARRAY_APPEND(analysis->files, analysis->file_count, file);
    }
}

static struct interval traced_time(const struct run *run)
{
    struct interval traced = {0};
    for (size_t i = 0; i < run_size(run).streams; i++) {
        const struct stream *stream = run_stream(run, i);
        interval_widen(&traced,
                       (struct interval){quantity(run_time(run, stream, stream->first_time)),
                                         quantity(run_time(run, stream, stream->last_time))});
    }
    return traced;
}

struct analysis *analysis_create(const struct run *run, const struct progress_sink *progress)
{
    struct analysis *analysis = allocate(sizeof *analysis);
    analysis->run = analysis->met.run = run;
    analysis->traced = traced_time(run);
    struct notes notes = {0};
    gather(analysis, &notes, progress);
    /* Only now, since some damage shows when the records are read. */
    completeness_assess(run, &analysis->completeness);
    notes_describe(&notes, &analysis->completeness.harmless);
    notes_release(&notes);
    if (strcmp(run_job(run)->filter, "default") != 0 || run_job(run)->path_filter)
        remarks_add(&analysis->completeness.harmless,
                    copy_string("the job was traced with a filter, and the figures cover only the "
                                "calls that it selects"));

    if (run_job(run)->format == 1)
        remarks_add(&analysis->completeness.harmless,
                    copy_string("this run has format 1, which knows files only by their names: "
                                "one name counts as one file, whatever was renamed or linked"));
    for (size_t i = 0; i < analysis->met.count; i++)
        finish_file(analysis, analysis->met.all[i]);
    access_patterns_name(analysis->files, analysis->file_count, run_size(run).ranks);
    if (analysis->file_count)
        qsort(analysis->files, analysis->file_count, sizeof(struct file *), compare_files);
    if (analysis->mount_count)
        qsort(analysis->mounts, analysis->mount_count, sizeof *analysis->mounts, compare_mounts);
    return analysis;
}

void analysis_destroy(struct analysis *analysis)
{
    if (!analysis)
        return;
    completeness_release(&analysis->completeness);
    file_set_release(&analysis->met);
    library_use_release(&analysis->libraries);
    free(analysis->files);
    free(analysis->ranks);
    free(analysis->mounts);
    free(analysis);
}
