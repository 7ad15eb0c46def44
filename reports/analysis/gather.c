#include "reports/analysis/gather.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "reports/analysis/visit.h"
#include "reports/reader/files.h"
#include "reports/reader/transfer.h"

/* All ranks. Each is read apart, and then added to those before it. */
struct merging {
    struct analysis *analysis;
    struct notes *notes;
    unsigned large_coverages;
    size_t *first_streams; /* of each rank */
};

/* One rank. */
struct gathering {
    const struct run *run;
    struct file_set files;
    struct library_use libraries;
    struct notes notes;
    uint64_t events;
    unsigned large_coverages;
    struct traffic classes[PATH_CLASSES];
    struct int_map processes; /* by number: a map of positions, by file index */
    const struct stream *stream;
    /* Most calls are on the same open file as the one before. */
    struct file *latest;
    int64_t latest_id;
};

static struct file *visit_file(struct gathering *gathering, const struct record *record)
{
    const struct call_record *call = &record->call;
    if (gathering->latest && call->file == gathering->latest_id &&
        (call->file > 0 ? gathering->latest->number != 0
                        : !call->file && text_equal(gathering->latest->path, call->path)))
        return gathering->latest;
    struct file *file = file_set_enter(&gathering->files, gathering->stream, record);
    gathering->latest_id = call->file;
    if (!file->visit)
        file->visit = allocate(sizeof *file->visit);
    return gathering->latest = file;
}

static struct position *position_of(struct gathering *gathering, int64_t process,
                                    const struct file *file)
{
    struct int_map *positions = int_map_enter(&gathering->processes, process, sizeof *positions);
    return int_map_enter(positions, file->index, sizeof(struct position));
}

static void destroy_positions(void *positions)
{
    if (positions)
        int_map_clear(positions, free);
    free(positions);
}

static bool can_wait_for_lock(const struct call_record *call, const struct syscall *row)
{
    int64_t command = call->arguments[1];
    if (row->arguments[1] == ARG_FLOCK_OPERATION)
        return !(command & (LOCK_NB | LOCK_UN));
    if (row->role != ROLE_FCNTL || (command != F_SETLKW && command != F_OFD_SETLKW))
        return false;
    struct flock lock = {.l_type = F_WRLCK};
    if (call->texts[2].size == sizeof lock)
        memcpy(&lock, call->texts[2].data, sizeof lock);
    return lock.l_type != F_UNLCK;
}

static void add_open(struct gathering *gathering, struct file *file, const struct record *record)
{
    const struct call_record *call = &record->call;
    file->visit->traffic.failed_opens += call_failed(call);
    if (call->result < 0)
        return;
    file->visit->traffic.opens++;
    *position_of(gathering, record->process, file) = (struct position){0};
    /* O_TMPFILE includes O_DIRECTORY, but opens a file that goes by its directory's name. */
    file->is_directory |= (call_open_flags(call) & STORED_O_TMPFILE) == STORED_O_DIRECTORY;
}

static void add_metadata(struct gathering *gathering, struct file *file,
                         const struct record *record, const struct syscall *row)
{
    const struct call_record *call = &record->call;
    struct traffic *traffic = &file->visit->traffic;
    bool opens = row->role == ROLE_OPEN, lists = row->traits & TRAIT_LISTS;
    /* glibc's fstat is a call that takes a path, but on a descriptor. */
    traffic->lookups +=
        opens || lists || (call->fd < 0 && syscall_find_argument(row, ARG_PATH, 0) >= 0);
    file->is_directory |= lists && call->result >= 0;
    if (opens)
        add_open(gathering, file, record);
    if (can_wait_for_lock(call, row)) {
        traffic->locks++;
        traffic->lock_ns += quantity(call->duration);
    }
}

/* The halves of a copy share its time. Requests that are submitted together count it once. */
static int64_t time_of(const struct call_record *call)
{
    int64_t duration = quantity(call->duration);
    if (syscall_row(call->number)->role == ROLE_COPY)
        return (duration + (call->flags & CALL_CONTINUES)) / 2;
    return call->flags & CALL_CONTINUES ? 0 : duration;
}

static void add_call(struct gathering *gathering, const struct record *record)
{
    const struct call_record *call = &record->call;
    const struct syscall *row = syscall_row(call->number);
    enum activity activity = row->traits & TRAIT_SYNCS ? SYNCING : METADATA;
    if (call_is_transfer(call))
        activity = call->transfer == TRANSFER_READ ? READING : WRITING;
    if (activity == METADATA && ((!call->path.data && !call->file) || row->role == ROLE_EXEC))
        return;
    bool syncs_all = activity == SYNCING && row->arguments[0] == ARG_NONE;

    static const struct record on_root = {.call.path = {"/", 1}};
    struct file *file = visit_file(gathering, syncs_all ? &on_root : record);
    struct traffic *traffic = &file->visit->traffic;
    traffic->time_ns[activity] += time_of(call);
    if (file->class == PATH_APP && call_enclosing_site(call))
        library_use_add_system_call(&gathering->libraries, record, time_of(call));
    traffic->failures += call_failed(call);
    if (call_is_finished_transfer(call))
        visit_add_request(file, position_of(gathering, record->process, file), record,
                          &gathering->large_coverages);
    else if (!call_is_transfer(call))
        traffic->calls[activity]++;
    if (activity == METADATA)
        add_metadata(gathering, file, record, row);
}

static void take(struct gathering *gathering, const struct stream *stream,
                 const struct record *record)
{
    gathering->events += record->kind == RECORD_CALL;
    if (record_is_library_call(record))
        library_use_add_call(&gathering->libraries, stream, record);
    else if (record->kind == RECORD_CALL)
        add_call(gathering, record);
    else if (record->kind == RECORD_SITE_COUNTS)
        library_use_add_counts(&gathering->libraries, stream, record);
    else if (record->kind == RECORD_NOTE)
        notes_add(&gathering->notes, gathering->run, stream->rank, record);
    else
        destroy_positions(int_map_remove(&gathering->processes, record->process));
}

static void *read_rank(void *context, size_t index, struct progress_sink progress)
{
    const uint32_t kinds = KIND(RECORD_CALL) | KIND(RECORD_NOTE) | KIND(RECORD_PROCESS_END) |
                           KIND(RECORD_SITE_COUNTS) | WITH_LIBRARY_CALLS;
    const struct merging *merging = context;
    struct gathering *gathering = allocate(sizeof *gathering);
    const struct run *run = gathering->run = gathering->files.run = merging->analysis->run;
    size_t next = merging->first_streams[index];
    do {
        const struct stream *stream = gathering->stream = run_stream(run, next++);
        gathering->latest = NULL;
        FOR_EACH_EVENT (event, run, .kinds = kinds, .stream = stream, .progress = progress,
                        .needs_no_time = true)
            take(gathering, stream, event->record);
    } while (!gathering->stream->ends_rank);
    int_map_clear(&gathering->processes, destroy_positions);
    for (size_t i = 0; i < gathering->files.count; i++) {
        struct file *file = gathering->files.all[i];
        struct traffic traffic = visit_end(file, run, gathering->stream);
        traffic_add(&gathering->classes[file->class], &traffic);
    }
    return gathering;
}

static void add_rank(void *context, void *product)
{
    struct merging *merging = context;
    struct gathering *gathering = product;
    struct analysis *analysis = merging->analysis;
    const struct stream *stream = gathering->stream;
    for (size_t i = 0; i < gathering->files.count; i++) {
        struct file *of_rank = gathering->files.all[i];
        struct file *file = file_set_adopt(&analysis->met, of_rank);
        visit_merge(file, of_rank, &merging->large_coverages);
        if (file == of_rank)
            gathering->files.all[i] = NULL;
    }
    for (int class = 0; class < PATH_CLASSES; class ++)
        traffic_add(&analysis->classes[class], &gathering->classes[class]);
    ARRAY_APPEND(analysis->ranks, analysis->rank_count,
                 (struct rank_traffic){stream->rank, stream->host, gathering->classes[PATH_APP]});
    analysis->events += gathering->events;
    notes_take(merging->notes, &gathering->notes, stream->rank);
    library_use_merge(&analysis->libraries, &gathering->libraries);
    library_use_release(&gathering->libraries);
    file_set_release(&gathering->files);
    free(gathering);
}

void gather(struct analysis *analysis, struct notes *notes, const struct progress_sink *progress)
{
    const struct run *run = analysis->run;
    struct merging merging = {.analysis = analysis, .notes = notes};
    size_t ranks = 0;
    for (size_t i = 0; i < run_size(run).streams; i++)
        if (i == 0 || run_stream(run, i - 1)->ends_rank)
            ARRAY_APPEND(merging.first_streams, ranks, i);
    run_file_count(run); /* loads the files, before there are threads */
    parallel_run(&(struct parallel_work){ranks, read_rank, add_rank, &merging, *progress});
    free(merging.first_streams);
}
