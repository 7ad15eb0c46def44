#include "reports/analysis/timeline.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/format/library_call.h"
#include "filters/uring_operation.h"
#include "reports/reader/transfer.h"

enum {
    MARKS_MAX = 70000,
    MARKS_OF_A_RANK_AT_LEAST = 4 * MARK_KINDS,
    FINEST_RESOLUTION_NS = 1000,
};

struct drawing {
    const struct analysis *analysis;
    struct rank_marks *timeline;
    size_t *first_streams; /* of each of the analysis's ranks */
    size_t limit;          /* of a rank's marks */
};

struct rank_drawing {
    struct rank_marks *marks;
    size_t limit;
    size_t latest[MARK_KINDS]; /* 1 + an index, or 0 */
};

static void merge_mark(struct mark *mark, const struct mark *more)
{
    interval_widen(&mark->time, more->time);
    interval_widen(&mark->offsets, more->offsets);
    mark->calls += more->calls;
    mark->bytes += more->bytes;
    mark->busy_ns += more->busy_ns;
    mark->call = mark->call == more->call ? mark->call : NULL;
    mark->file = mark->file == more->file ? mark->file : NULL;
    if (!mark->file)
        mark->offsets = (struct interval){0};
}

/* There must be room for it. */
static void place_mark(struct rank_drawing *drawing, const struct mark *mark)
{
    struct rank_marks *marks = drawing->marks;
    size_t *latest = &drawing->latest[mark->kind];
    if (*latest && marks->resolution_ns &&
        mark->time.last - marks->items[*latest - 1].time.first <= marks->resolution_ns) {
        merge_mark(&marks->items[*latest - 1], mark);
        return;
    }
    marks->items[marks->count] = *mark;
    *latest = ++marks->count;
}

static void add_mark(struct rank_drawing *drawing, const struct mark *mark)
{
    struct rank_marks *marks = drawing->marks;
    while (marks->count == drawing->limit) {
        marks->resolution_ns =
            marks->resolution_ns ? 2 * marks->resolution_ns : FINEST_RESOLUTION_NS;
        marks->count = 0;
        memset(drawing->latest, 0, sizeof drawing->latest);
        for (size_t i = 0; i < drawing->limit; i++)
            place_mark(drawing, &marks->items[i]);
    }
    place_mark(drawing, mark);
}

static enum mark_kind kind_of(const struct deed *deed)
{
    static const enum mark_kind kinds[] = {[READING] = MARK_READ,
                                           [WRITING] = MARK_WRITE,
                                           [METADATA] = MARK_METADATA,
                                           [SYNCING] = MARK_SYNC};
    return deed_has(deed, SYMPTOM_LOCK) ? MARK_LOCK : kinds[deed->activity];
}

/* Most calls are on the same open file as the one before. */
struct file_memory {
    const struct file *file;
    int64_t id;
};

static bool mark_of(const struct analysis *analysis, const struct event *event,
                    struct file_memory *last, struct mark *mark)
{
    const struct call_record *call = &event->record->call;
    int64_t start = quantity(event->time), span = call_span(call);
    if (call->duration == UNKNOWN && !call_is_request(call))
        span = quantity(quantity(event->stream->last_time) - quantity(event->record->time));
    *mark = (struct mark){{start, start + span + !span}, .calls = 1, .busy_ns = span};
    if (record_is_library_call(event->record)) {
        mark->call = site_find(&event->stream->sites, call->arguments[LIBRARY_SITE])->function;
        mark->kind = MARK_MPI_IO;
        mark->bytes = quantity(call->bytes);
        return text_starts_with(text_of(mark->call), "MPI_File_");
    }
    struct deed deed;
    if (!deed_of(event, &deed) || deed.is_wait)
        return false;
    if (call->file <= 0 || call->file != last->id)
        *last = (struct file_memory){file_set_find(&analysis->met, event->stream, event->record),
                                     call->file};
    mark->file = last->file;
    mark->call = call->request ? uring_request_name(call) : syscall_row(call->number)->name;
    mark->kind = kind_of(&deed);
    mark->bytes = deed.bytes;
    if (deed.bytes && call->offset >= 0)
        mark->offsets =
            (struct interval){quantity(call->offset), quantity(call->offset) + deed.bytes};
    return mark->file && mark->file->class == PATH_APP;
}

static void *draw_rank(void *context, size_t index, struct progress_sink progress)
{
    const struct drawing *all = context;
    const struct analysis *analysis = all->analysis;
    struct rank_drawing drawing = {&all->timeline[index], all->limit, {0}};
    drawing.marks->items = reallocate(NULL, drawing.limit * sizeof(struct mark));
    bool takes_all = selection_takes_all(&analysis->scope->selection);
    const struct stream *stream = NULL;
    for (size_t next = all->first_streams[index]; !stream || !stream->ends_rank; next++) {
        struct file_memory last = {0};
        struct mark mark;
        stream = run_stream(analysis->run, next);
        FOR_EACH_EVENT (event, analysis->run, .kinds = KIND(RECORD_CALL) | WITH_LIBRARY_CALLS,
                        .stream = stream, .progress = progress)
            if ((takes_all || scope_takes(analysis->scope, event)) &&
                mark_of(analysis, event, &last, &mark))
                add_mark(&drawing, &mark);
    }
    drawing.marks->items =
        reallocate(drawing.marks->items, drawing.marks->count * sizeof(struct mark) + 1);
    return NULL;
}

static void take_nothing(void *context, void *product)
{
    (void)context, (void)product;
}

/* The most that leaves room for all, when ranks with few calls use only what they need. */
static size_t find_limit(const struct analysis *analysis)
{
    size_t limit = MARKS_MAX;
    for (; limit > MARKS_OF_A_RANK_AT_LEAST; limit -= limit / 8) {
        uint64_t marks = 0;
        for (size_t i = 0; i < analysis->rank_count; i++) {
            uint64_t calls = analysis->ranks[i].shown_calls;
            marks += calls < limit ? calls : limit;
        }
        if (marks <= MARKS_MAX)
            break;
    }
    return limit;
}

struct rank_marks *timeline_create(const struct analysis *analysis,
                                   const struct progress_sink *progress)
{
    const struct run *run = analysis->run;
    struct drawing drawing = {analysis, allocate(analysis->rank_count * sizeof(struct rank_marks)),
                              allocate(analysis->rank_count * sizeof(size_t)),
                              find_limit(analysis)};
    for (size_t i = 0, stream = 0; i < analysis->rank_count; i++) {
        while (run_stream(run, stream)->rank != analysis->ranks[i].rank)
            stream++;
        drawing.first_streams[i] = stream;
    }
    parallel_run(&(struct parallel_work){analysis->rank_count, draw_rank, take_nothing, &drawing,
                                         *progress});
    free(drawing.first_streams);
    return drawing.timeline;
}

void timeline_destroy(struct rank_marks *timeline, const struct analysis *analysis)
{
    for (size_t i = 0; timeline && i < analysis->rank_count; i++)
        free(timeline[i].items);
    free(timeline);
}
