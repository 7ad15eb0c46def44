#include "replay/planner/planner.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/library_call.h"
#include "replay/planner/state.h"
#include "reports/analysis/analysis.h"
#include "reports/reader/transfer.h"
#include "reports/text/amounts.h"

#define PLANNED_KINDS                                                                              \
    (KIND(RECORD_CALL) | WITH_LIBRARY_CALLS | KIND(RECORD_PROCESS_START) |                         \
     KIND(RECORD_PROCESS_END) | KIND(RECORD_STORAGE) | KIND(RECORD_HELD))

enum {
    /* What it may cost to record a call, to ask what an open has opened, and to stop for ptrace. */
    RECORDING_NS_MAX = 50,
    PROBING_NS_MAX = 2000,
    STOPPING_NS_MAX = 10000,
};

static void plan_event(struct planner *planner, const struct event *event)
{
    const struct record *record = event->record;
    int64_t time = quantity(event->time);
    agenda_advance(&planner->agenda, time);
    if (record->kind == RECORD_PROCESS_START) {
        process_start(planner, event);
    } else if (record->kind == RECORD_PROCESS_END) {
        process_end(process_of(planner, event), time);
    } else if (record->kind == RECORD_STORAGE) {
        planner->knows_fetches = true;
        planner->bytes_fetched += (double)quantity(record->storage.bytes_fetched);
    } else if (record->kind == RECORD_HELD) {
        process_note_held(process_of(planner, event), event);
    } else if (record_is_library_call(record)) {
        plan_library_call(process_of(planner, event), event);
    } else {
        plan_system_call(process_of(planner, event), event);
    }
}

/* What follows the last I/O is computing, once all have got there. */
static void plan_end(struct planner *planner)
{
    agenda_finish(&planner->agenda);
    for (size_t cursor = 0; planner->processes.count;) {
        struct process *process = int_map_next(&planner->processes, &cursor);
        if (process)
            process_end(process, planner->time.last);
        else
            cursor = 0;
    }
    struct track *conductor = planner->tracks.conductor;
    for (size_t i = 0; i < planner->tracks.count; i++)
        track_wait(conductor, planner->tracks.all[i]->last, FOR_CAUSE, 0);
    track_add_moment(conductor, planner->time.last);
}

static void plan_events(struct planner *planner, struct progress_sink progress)
{
    bool has_started = false;
    FOR_EACH_EVENT (event, planner->run, PLANNED_KINDS, IN_TIME_ORDER, .progress = progress) {
        planner->time.last = quantity(event->time);
        if (!has_started) {
            planner->time.first = planner->time.last;
            preparation_start(planner);
        }
        has_started = true;
        plan_event(planner, event);
    }
    if (!has_started)
        preparation_start(planner);
    plan_end(planner);
}

static void *analyse(void *run)
{
    static const struct scope scope = {.skips_lines = true};
    return analysis_create(run, &scope, &(struct progress_sink){0});
}

static void store_phases(struct plan_writer *writer, const struct phases *phases,
                         struct plan_header *header)
{
    struct plan_phase *stored = allocate(phases->count * sizeof *stored);
    for (size_t i = 0; i < phases->count; i++) {
        const struct phase *phase = &phases->items[i];
        stored[i] = (struct plan_phase){phase->time, phase->bytes[READING], phase->bytes[WRITING],
                                        phase->io_ns};
    }
    header->phase_count = phases->count;
    header->phases_at = plan_writer_append(writer, stored, phases->count * sizeof *stored);
    free(stored);
}

static void describe_gaps(const struct planner *planner, const struct analysis *analysis,
                          struct plan_facts *facts)
{
    const struct job *job = run_job(planner->run);
    remarks_add_copies(&facts->missing, &analysis->completeness.missing);
    if (strcmp(job->filter, "default") != 0 || job->path_filter)
        remarks_add(&facts->missing, copy_string("the job was traced with a filter, so the run has "
                                                 "only the calls that it selects"));
    if (analysis->missed_requests)
        remarks_add(&facts->missing,
                    format_string("%s of io_uring could not be seen",
                                  counted(analysis->missed_requests, "request", "requests").text));
    for (size_t i = 0; i < planner->omissions.count; i++) {
        const struct string_entry *kind = planner->omissions.entries[i];
        bool is_mapping = strcmp(kind->name.data, "mmap") == 0;
        remarks_add(&facts->omissions,
                    format_string("%s%s: %s", kind->name.data,
                                  is_mapping ? ", and what was read or written through it" : "",
                                  grouped((uintptr_t)kind->value).text));
    }
}

static void release(struct planner *planner)
{
    processes_release(planner);
    contents_release(&planner->contents, &planner->names);
    names_release(&planner->names);
    messages_destroy(planner->messages);
    int_map_clear(&planner->classes, NULL);
    string_map_clear(&planner->links, free);
    string_map_clear(&planner->omissions, NULL);
    buffer_release(&planner->path);
    buffer_release(&planner->new_path);
    buffer_release(&planner->scratch);
}

int plan_make(const struct plan_order *order, struct plan_facts *facts)
{
    struct plan_writer *writer = plan_writer_create(order->fd);
    struct planner planner = {order->run,
                              {writer, .drops_computing = order->drops_computing},
                              .messages = messages_create(),
                              .infers_meetings = !messages_are_known(order->run)};
    bool is_fast = run_job(order->run)->fast_path;
    planner.recording_cost[false] = is_fast ? RECORDING_NS_MAX : STOPPING_NS_MAX;
    planner.recording_cost[true] = is_fast ? PROBING_NS_MAX : STOPPING_NS_MAX;
    names_start(&planner.names);
    /* The phases are the report's, and are found meanwhile. */
    run_file_count(order->run);
    pthread_t analyst;
    void *analysis = NULL;
    bool is_apart = pthread_create(&analyst, NULL, analyse, (void *)order->run) == 0;
    plan_events(&planner, order->progress);
    if (is_apart)
        pthread_join(analyst, &analysis);
    else
        analysis = analyse((void *)order->run);

    double output_bytes = planner.contents.most_space;
    *facts = (struct plan_facts){planner.calls, planner.threads,
                                 .output_bytes = output_bytes < (double)QUANTITY_LIMIT
                                                     ? (uint64_t)output_bytes
                                                     : QUANTITY_LIMIT};
    preparation_finish(&planner, order->preparers, facts);
    describe_gaps(&planner, analysis, facts);
    struct plan_header header = {.rank_count = run_size(order->run).ranks,
                                 .largest_transfer = planner.largest_transfer,
                                 .time = planner.time};
    store_phases(writer, &((struct analysis *)analysis)->phases, &header);
    analysis_destroy(analysis);
    tracks_finish(&planner.tracks, &header);
    release(&planner);
    return plan_writer_finish(writer, &header);
}

void plan_facts_release(struct plan_facts *facts)
{
    remarks_release(&facts->missing);
    remarks_release(&facts->omissions);
}
