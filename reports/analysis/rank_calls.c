/* Counts one rank's system calls. */
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/format/library_call.h"
#include "filters/uring_operation.h"
#include "reports/analysis/rank_reading.h"
#include "reports/reader/transfer.h"

/* A call that a signal cut off this close to its stream's end was still waiting then. */
#define LAST_MOMENT_NS (2 * SECOND_NS)

static struct position *position_of(struct live_process *process, const struct file *file)
{
    return int_map_enter(&process->positions, file->index, sizeof(struct position));
}

static void add_blocked_time(struct rank_reading *reading, int64_t start, int64_t duration)
{
    struct interval blocked =
        interval_common((struct interval){start, start + duration}, reading->analysis->traced);
    reading->rank.blocked_ns += interval_beyond(&reading->blocked_until, blocked);
}

static void count_deed(struct rank_reading *reading, struct live_process *process,
                       struct file *file, const struct deed *deed)
{
    traffic_count(&file->traffic, deed);
    interval_widen(&file->used, deed->span);
    int direction = deed->activity == SYNCING ? WRITING : deed->activity;
    if (direction < DIRECTIONS)
        file->traffic.flows[direction].busy_ns +=
            interval_beyond(&file->visit->busy_until[direction], deed->span);
    if (file->class != PATH_APP)
        return;
    traffic_count(&process->own.traffic, deed);
    if (direction < DIRECTIONS)
        reading->busy_ns[direction] += interval_beyond(&reading->busy_until[direction], deed->span);
    for (unsigned rest = deed->symptoms; rest; rest &= rest - 1)
        interval_widen(&reading->symptom_times[__builtin_ctz(rest)], deed->span);
    bursts_add(&reading->bursts, file, deed);
}

void reading_end_wait(struct rank_reading *reading)
{
    struct live_process *process = reading->waiter;
    struct deed *wait = &reading->wait;
    reading->waiter = NULL;
    if (!process || !process->awaited || process->awaited_until <= wait->span.first)
        return;
    wait->span.last =
        wait->span.last < process->awaited_until ? wait->span.last : process->awaited_until;
    wait->time_ns = interval_size(wait->span);
    wait->activity = process->awaited_activity;
    wait->symptoms = process->awaited_symptoms & ~(1U << SYMPTOM_FAILED_IO);
    count_deed(reading, process, process->awaited, wait);
    add_blocked_time(reading, wait->span.first, wait->time_ns);
    reading->rank.queueing.blocked_ns += wait->time_ns;
    io_sites_count(&reading->sites, process->awaited, process->awaited_number, wait);
}

static void add_queued(struct rank_reading *reading, struct live_process *process,
                       struct file *file, const struct call_record *call, const struct deed *deed)
{
    queueing_add(&reading->rank.queueing, &reading->depth, call, deed);
    process->awaited = file;
    process->awaited_activity = deed->activity;
    process->awaited_symptoms = deed->symptoms;
    process->awaited_number = call_made(call);
    if (deed->span.last > process->awaited_until)
        process->awaited_until = deed->span.last;
}

static void add_mapping(struct file *file, const struct call_record *call)
{
    int64_t protection = call->arguments[2], flags = call->arguments[3];
    if (call->result < 0 || flags & (MAP_ANONYMOUS | MAP_DENYWRITE) || protection & PROT_EXEC)
        return;
    file->mapping.mapped += quantity(call->arguments[1]);
    file->mapping.is_shared |= flags & MAP_SHARED;
    file->mapping.is_private |= !(flags & MAP_SHARED);
    file->mapping.is_writable |= protection & PROT_WRITE;
}

static void add_metadata(struct rank_reading *reading, struct live_process *process,
                         struct file *file, const struct call_record *call, const struct deed *deed)
{
    file->is_directory |= deed->lists && call->result >= 0 && !file->is_folded;
    if (deed->opens) {
        *position_of(process, file) = (struct position){0};
        /* O_TMPFILE includes O_DIRECTORY, but opens a file that goes by its directory's name. */
        file->is_directory |=
            (call_open_flags(call) & STORED_O_TMPFILE) == STORED_O_DIRECTORY && !file->is_folded;
    }
    if (call->number == SYSCALL_mmap)
        add_mapping(file, call);
    if (file->class == PATH_SYSTEM && deed_has(deed, SYMPTOM_LOOKUP) &&
        !text_starts_with(file->path, "/sys/") && !text_starts_with(file->path, "/proc/")) {
        reading->rank.system_lookups.count++;
        interval_widen(&reading->rank.system_lookup_time, deed->span);
        reading->rank.system_lookups.time_ns += deed->time_ns;
        reading->rank.python_lookups +=
            memmem(file->path.data, file->path.size, "/python", 7) != NULL;
    }
}

/* A helper may wait on a pipe until the end, so only the app's files count in a job that ends well.
 */
static void notice_stuck(struct rank_reading *reading, const struct event *event,
                         const struct deed *deed, const struct file *file)
{
    const struct record *record = event->record;
    const struct job *job = run_job(reading->analysis->run);
    bool is_unfinished = record->call.duration == UNKNOWN,
         has_failed = job->wait_status || job->ending_signal;
    int64_t left = quantity(event->stream->last_time) - quantity(record->time);
    int64_t duration = is_unfinished ? quantity(left) : deed->time_ns;
    bool is_cut_off = !is_unfinished && has_failed && left - duration < LAST_MOMENT_NS;
    bool matters = file->class == PATH_APP ||
                   (has_failed && record->tid == record->pid && deed->activity != METADATA);
    if (call_is_request(&record->call) || !(is_unfinished || is_cut_off) || !matters)
        return;
    if (is_unfinished && file->class == PATH_APP)
        add_blocked_time(reading, deed->span.first, duration);
    bool is_closer =
        reading->stuck.file && reading->stuck.file->class != PATH_APP && file->class == PATH_APP;
    if (is_closer || (duration > reading->stuck.duration &&
                      (!reading->stuck.file || reading->stuck.file->class != PATH_APP ||
                       file->class == PATH_APP)))
        reading->stuck = (struct slow_call){deed->span.first,    duration,    0,
                                            record->call.number, record->tid, event->stream->rank,
                                            deed->activity,      .file = file};
}

/* Both halves of a copy are one call from one line. */
static void count_for_site(struct rank_reading *reading, const struct file *file,
                           const struct call_record *call, const struct deed *deed)
{
    bool is_second_half = call->flags & CALL_CONTINUES && !call_is_request(call);
    struct deed half = *deed;
    half.is_wait = is_second_half && reading->copy_is_counted;
    io_sites_count(&reading->sites, file, call_made(call), &half);
}

static void add_app_call(struct rank_reading *reading, struct live_process *process,
                         struct file *file, const struct event *event, const struct deed *deed)
{
    const struct call_record *call = &event->record->call;
    add_blocked_time(reading, deed->span.first,
                     call_stands_alone(call) ? quantity(call->duration)
                     : call->request         ? 0
                                             : deed->time_ns);
    reading->rank.shown_calls++;
    latencies_add(&reading->latencies, event, deed, file);
    if (call->number != SYSCALL_mmap)
        count_for_site(reading, file, call, deed);
    if (call_is_request(call))
        add_queued(reading, process, file, call, deed);
    if (call_enclosing_site(call))
        library_use_add_system_call(&reading->libraries, event->record, deed->time_ns);
    if (deed_has(deed, SYMPTOM_FAILED_IO))
        tally_add(&reading->errors, deed->error);
}

void reading_add_call(struct rank_reading *reading, const struct event *event)
{
    static const struct record on_root = {.call.path = {"/", 1}};
    const struct record *record = event->record;
    const struct call_record *call = &record->call;
    struct deed deed;
    if (reading->waiter && !call->request)
        reading_end_wait(reading);
    if (!deed_of(event, &deed))
        return;
    struct live_process *process = processes_enter(&reading->processes, event);
    if (deed.is_wait) {
        reading->wait = deed;
        reading->waiter = process;
        return;
    }
    bool syncs_all =
        deed.activity == SYNCING && syscall_row(call->number)->arguments[0] == ARG_NONE;
    struct file *file = reading_find_file(reading, syncs_all ? &on_root : record);
    if (deed_is_request(&deed)) {
        visit_add_request(file, position_of(process, file), call->offset, &deed,
                          &reading->large_coverages);
        file->is_output |= (call->fd == STDOUT_FILENO || call->fd == STDERR_FILENO) &&
                           !(call->flags & CALL_USES_SLOT) && !file->is_folded;
    } else if (deed.activity == METADATA) {
        add_metadata(reading, process, file, call, &deed);
    }
    count_deed(reading, process, file, &deed);
    if (call->duration == UNKNOWN || (deed.error && result_is_wake_up(-deed.error)))
        notice_stuck(reading, event, &deed, file);
    if (file->class == PATH_APP)
        add_app_call(reading, process, file, event, &deed);
    reading->copy_is_counted = file->class == PATH_APP;
}
