#include "reports/analysis/analysis.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/library_call.h"
#include "common/format/run_directory.h"
#include "reports/analysis/access_pattern.h"
#include "reports/analysis/gather.h"
#include "reports/reader/files.h"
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
    analysis->mounts[at].files += file_count_of(file);
    traffic_add(&analysis->mounts[at].traffic, &file->traffic);
    traffic_forget_busy_time(&analysis->mounts[at].traffic);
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
    /* The ranks that do the others' share of a collective call jump about for them. */
    file->is_random = traffic_is_random(&file->traffic) && !file_is_collective(analysis, file);
    if (file_is_listed(file) && file->class != PATH_OTHER) {
        analysis->counted[file->class] += file_count_of(file);
        analysis->listed[file->class]++;
        ARRAY_APPEND(analysis->files, analysis->file_count, file);
    }
}

static struct interval traced_time(const struct run *run, const struct selection *selection)
{
    struct interval traced = {0};
    for (size_t i = 0; i < run_size(run).streams; i++) {
        const struct stream *stream = run_stream(run, i);
        interval_widen(&traced,
                       (struct interval){quantity(run_time(run, stream, stream->first_time)),
                                         quantity(run_time(run, stream, stream->last_time))});
    }
    traced = interval_common(
        traced, (struct interval){selection->from, selection->to ? selection->to : INT64_MAX});
    return interval_size(traced) > 0 ? traced : (struct interval){0};
}

static void add_remarks(struct analysis *analysis, const struct notes *notes)
{
    const struct job *job = run_job(analysis->run);
    struct remarks *remarks = &analysis->completeness.harmless;
    /* Only now, since some damage shows when the records are read. */
    completeness_assess(analysis->run, &analysis->completeness);
    notes_describe(notes, remarks);
    if (strcmp(job->filter, "default") != 0 || job->path_filter)
        remarks_add(remarks, copy_string("the job was traced with a filter, and the figures cover "
                                         "only the calls that it selects"));
    if (!selection_takes_all(&analysis->scope->selection))
        remarks_add(remarks, copy_string("the figures cover only the calls that were selected"));
    if (job->format == 1)
        remarks_add(
            remarks,
            copy_string("this run has format 1, which knows files only by their names: one "
                        "name counts as one file, whatever was renamed or linked. It has no "
                        "source lines, completion times or estimates for mapped files"));
    if (analysis->met.folded.count)
        remarks_add(remarks, copy_string("there are so many files that only the largest and the "
                                         "slowest are described one by one, and the rest by the "
                                         "patterns of their names; --top all describes each"));
}

/* A phase that goes both ways counts for each by the time of its calls. */
static void add_phase_time(uint64_t sums[DIRECTIONS], const struct phase *phase)
{
    double all = (double)phase->call_ns[READING] + (double)phase->call_ns[WRITING];
    for (int direction = 0; phase_bytes(phase) && all > 0 && direction < DIRECTIONS; direction++)
        sums[direction] +=
            (uint64_t)((double)phase->io_ns * ((double)phase->call_ns[direction] / all));
}

static void lengthen_busy_time(struct traffic *traffic, const uint64_t least[DIRECTIONS])
{
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (traffic->flows[direction].busy_ns < least[direction])
            traffic->flows[direction].busy_ns = least[direction];
}

/* A file has the time of its slowest rank, or more if ranks took turns in phases of its own. */
static void find_busy_time(struct analysis *analysis)
{
    uint64_t all[DIRECTIONS] = {0};
    struct int_map by_file = {0};
    for (int class = 0; class < PATH_CLASSES; class ++)
        traffic_forget_busy_time(&analysis->classes[class]);
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct phase *phase = &analysis->phases.items[i];
        add_phase_time(all, phase);
        if (phase->files != 1)
            continue;
        uint64_t *own = int_map_enter(&by_file, phase->largest->index, sizeof all);
        add_phase_time(own, phase);
        lengthen_busy_time(&analysis->met.all[phase->largest->index]->traffic, own);
    }
    lengthen_busy_time(&analysis->classes[PATH_APP], all);
    int_map_clear(&by_file, free);
}

double analysis_io_share(const struct analysis *analysis)
{
    double blocked = 0,
           all = (double)interval_size(analysis->traced) * (double)analysis->rank_count;
    for (size_t i = 0; i < analysis->rank_count; i++)
        blocked += (double)analysis->ranks[i].blocked_ns;
    return all > blocked ? blocked / all : blocked > 0;
}

bool file_is_collective(const struct analysis *analysis, const struct file *file)
{
    return file_goes_through(&analysis->sites, file, THROUGH_COLLECTIVE) ||
           (!analysis->sites.line_count && library_use_is_collective(&analysis->libraries));
}

struct analysis *analysis_create(const struct run *run, const struct scope *scope,
                                 const struct progress_sink *progress)
{
    struct analysis *analysis = allocate(sizeof *analysis);
    analysis->run = run;
    analysis->scope = scope;
    analysis->is_running = !run_job(run)->ended_wall_ns && run_is_being_recorded(run_path(run));
    analysis->traced = traced_time(run, &scope->selection);
    run_file_count(run); /* loads the files, before there are threads */
    analysis->met = (struct file_set){
        run, scope, .fates = scope->lists_every_file ? NULL : census_take(run, progress)};
    struct notes notes = {0};
    gather(analysis, &notes, progress);
    add_remarks(analysis, &notes);
    analysis->missed_requests = notes.misses[MISS_POLLED].count + notes.misses[MISS_UNREAD].count;
    notes_release(&notes);
    if (!scope->skips_lines)
        io_sites_finish(&analysis->sites, run);
    process_list_finish(&analysis->processes);
    find_busy_time(analysis);
    for (size_t i = 0; i < analysis->met.count; i++)
        finish_file(analysis, analysis->met.all[i]);
    analysis->directories = groups_by_directory(&analysis->met);
    analysis->patterns = groups_by_pattern(&analysis->met);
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
    free((void *)analysis->met.fates);
    file_set_release(&analysis->met);
    io_sites_release(&analysis->sites);
    groups_clear(&analysis->directories);
    groups_clear(&analysis->patterns);
    process_list_release(&analysis->processes);
    free(analysis->phases.items);
    library_use_release(&analysis->libraries);
    free(analysis->files);
    free(analysis->ranks);
    free(analysis->mounts);
    free(analysis);
}
