#include "reports/export/darshan_usage.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/format/library_call.h"
#include "filters/syscall.h"
#include "reports/export/darshan_log.h"
#include "reports/reader/transfer.h"

enum {
    NOT_MONITORED = -1,
    COMMON_VALUES = 4,
    /* Beside the members of enum usage_count. */
    A_TRANSFER = USAGE_COUNTS,
    A_CLOSE,
    NOT_COUNTED,
};

static int kind_of_system_call(const struct call_record *call)
{
    const struct syscall *row = syscall_row(call->number);
    int64_t command = call->arguments[1];
    if (row->role == ROLE_DUP ||
        (row->role == ROLE_FCNTL && (command == F_DUPFD || command == F_DUPFD_CLOEXEC)))
        return USE_DUPS;
    if (syscall_find_argument(row, ARG_STAT, 0) >= 0 || call->number == SYSCALL_statx)
        return USE_STATS;
    return row->role == ROLE_OPEN              ? USE_OPENS
           : row->role == ROLE_CLOSE           ? A_CLOSE
           : row->role == ROLE_SEEK            ? USE_SEEKS
           : row->role == ROLE_MAP             ? USE_MAPS
           : row->role == ROLE_RENAME          ? USE_RENAMES_FROM
           : call->number == SYSCALL_fsync     ? USE_SYNCS
           : call->number == SYSCALL_fdatasync ? USE_DATA_SYNCS
                                               : NOT_COUNTED;
}

static int kind_of_mpi_call(const struct call_record *call, const char *function)
{
    if (strcmp(function, "MPI_File_open") == 0)
        return call->arguments[LIBRARY_COMM] == COMM_SELF ? USE_OPENS : USE_COLLECTIVE_OPENS;
    return strcmp(function, "MPI_File_close") == 0      ? A_CLOSE
           : strcmp(function, "MPI_File_sync") == 0     ? USE_SYNCS
           : strcmp(function, "MPI_File_set_view") == 0 ? USE_VIEWS
                                                        : NOT_COUNTED;
}

static int kind_of(const struct call_record *call, const struct site *site)
{
    if (call_is_transfer(call))
        return call_is_finished_transfer(call) ? A_TRANSFER : NOT_COUNTED;
    if (call->duration == UNKNOWN || (site ? call->result > 0 : call_failed(call)))
        return NOT_COUNTED;
    return site ? kind_of_mpi_call(call, site->function) : kind_of_system_call(call);
}

bool usage_counts_call(const struct call_record *call, const struct site *site)
{
    return kind_of(call, site) != NOT_COUNTED;
}

static enum transfer_style style_of(const struct site *site)
{
    if (!site)
        return INDEPENDENT;
    return strstr(site->function, "_begin")                                       ? SPLIT
           : strstr(site->function, "File_i")                                     ? NONBLOCKING
           : strstr(site->function, "_all") || strstr(site->function, "_ordered") ? COLLECTIVE
                                                                                  : INDEPENDENT;
}

static void time_call(struct stopwatch *watch, struct interval span)
{
    watch->ns += interval_beyond(&watch->until, span);
}

static void add_position(struct usage *usage, struct usage_flow *flow, int64_t offset,
                         int64_t bytes)
{
    flow->sequential += offset > flow->last_byte;
    flow->consecutive += offset == flow->last_byte + 1;
    if (flow->last_byte && offset > flow->last_byte + 1)
        tally_add(&usage->strides, offset - flow->last_byte - 1);
    flow->last_byte = offset + bytes - 1;
    if (flow->last_byte > flow->highest_byte)
        flow->highest_byte = flow->last_byte;
    usage->counts[USE_MISALIGNED] += offset % usage->block_size != 0;
}

static void add_transfer(struct usage *usage, const struct call_record *call, struct interval span,
                         const struct site *site)
{
    struct usage_flow *flow = &usage->flows[call->transfer == TRANSFER_READ ? READING : WRITING];
    int64_t bytes = quantity(call->bytes);
    flow->calls[style_of(site)]++;
    flow->bytes += bytes;
    int bin = 0;
    while (bytes > size_bins[bin].limit)
        bin++;
    flow->sizes[bin]++;
    if (bytes)
        tally_add(&usage->sizes, bytes);
    if (!site && call->offset >= 0)
        add_position(usage, flow, quantity(call->offset), bytes);
    usage->counts[USE_SWITCHES] += usage->last_transfer && usage->last_transfer != call->transfer;
    usage->last_transfer = (int)call->transfer;
    if (interval_size(span) > flow->slowest_ns) {
        flow->slowest_ns = interval_size(span);
        flow->slowest_size = bytes;
    }
    interval_widen(&flow->time, span);
    time_call(&flow->watch, span);
}

void usage_add_call(struct usage *usage, const struct event *event, const struct site *site)
{
    const struct call_record *call = &event->record->call;
    struct interval span = {quantity(event->time), quantity(event->time) + call_span(call)};
    int kind = kind_of(call, site);
    if (kind == A_TRANSFER) {
        add_transfer(usage, call, span, site);
        return;
    }
    if (kind < USAGE_COUNTS)
        usage->counts[kind]++;
    if (kind == USE_OPENS && !site) {
        usage->flows[READING].last_byte = usage->flows[WRITING].last_byte = 0;
        if (call_open_flags(call) & O_CREAT)
            usage->mode = call_open_mode(call);
    }
    if (kind <= USE_DUPS || kind == A_CLOSE)
        interval_widen(kind == A_CLOSE ? &usage->closing : &usage->opening, span);
    bool syncs = kind == USE_SYNCS || kind == USE_DATA_SYNCS;
    time_call(syncs ? &usage->flows[WRITING].watch : &usage->metadata, span);
}

static void merge_flow(struct usage_flow *all, const struct usage_flow *own)
{
    for (int style = 0; style < TRANSFER_STYLES; style++)
        all->calls[style] += own->calls[style];
    for (int bin = 0; bin < SIZE_BINS; bin++)
        all->sizes[bin] += own->sizes[bin];
    all->bytes += own->bytes;
    all->consecutive += own->consecutive;
    all->sequential += own->sequential;
    all->highest_byte =
        own->highest_byte > all->highest_byte ? own->highest_byte : all->highest_byte;
    if (own->slowest_ns > all->slowest_ns) {
        all->slowest_ns = own->slowest_ns;
        all->slowest_size = own->slowest_size;
    }
    interval_widen(&all->time, own->time);
    all->watch.ns += own->watch.ns;
}

static void add_to_moments(double moments[2], uint64_t count, double value)
{
    double distance = value - moments[0];
    moments[0] += distance / (double)count;
    moments[1] += distance * (value - moments[0]);
}

void usage_merge(struct usage *all, const struct usage *own, uint64_t rank)
{
    all->block_size = own->block_size;
    all->mode = all->mode ? all->mode : own->mode;
    all->renamed_from = all->renamed_from ? all->renamed_from : own->renamed_from;
    for (int kind = 0; kind < USAGE_COUNTS; kind++)
        all->counts[kind] += own->counts[kind];
    struct usage_extreme total = {rank, .ns = own->metadata.ns};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        merge_flow(&all->flows[direction], &own->flows[direction]);
        total.ns += own->flows[direction].watch.ns;
        total.bytes += own->flows[direction].bytes;
    }
    tally_merge(&all->sizes, &own->sizes);
    tally_merge(&all->strides, &own->strides);
    interval_widen(&all->opening, own->opening);
    interval_widen(&all->closing, own->closing);
    all->metadata.ns += own->metadata.ns;
    if (!all->ranks || total.ns < all->fastest.ns)
        all->fastest = total;
    if (!all->ranks++ || total.ns > all->slowest.ns)
        all->slowest = total;
    add_to_moments(all->time_moments, all->ranks, (double)total.ns / 1e9);
    add_to_moments(all->byte_moments, all->ranks, (double)total.bytes);
}

#define PUT_COUNTERS(bytes, ...)                                                                   \
    put_bytes(bytes, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))

static void put_common_values(struct buffer *bytes, struct tally *tally)
{
    tally_finish(tally);
    for (size_t i = 0; i < COMMON_VALUES; i++)
        put_counter(bytes, i < tally->count ? tally->entries[i].value : 0);
    for (size_t i = 0; i < COMMON_VALUES; i++)
        put_counter(bytes, i < tally->count ? tally->entries[i].count : 0);
}

static void put_sizes(struct buffer *bytes, const struct usage *usage)
{
    PUT_COUNTERS(bytes, usage->flows[READING].slowest_size, usage->flows[WRITING].slowest_size);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        put_bytes(bytes, usage->flows[direction].sizes, sizeof usage->flows[direction].sizes);
}

/* Both modules' records end alike. */
static void put_ending(struct buffer *bytes, struct usage *usage)
{
    const struct usage_flow *reads = &usage->flows[READING], *writes = &usage->flows[WRITING];
    put_common_values(bytes, &usage->sizes);
    PUT_COUNTERS(bytes, usage->fastest.rank, usage->fastest.bytes, usage->slowest.rank,
                 usage->slowest.bytes);
    const int64_t timers[] = {usage->opening.first, reads->time.first,   writes->time.first,
                              usage->closing.first, usage->opening.last, reads->time.last,
                              writes->time.last,    usage->closing.last, reads->watch.ns,
                              writes->watch.ns,     usage->metadata.ns,  reads->slowest_ns,
                              writes->slowest_ns,   usage->fastest.ns,   usage->slowest.ns};
    for (size_t i = 0; i < sizeof timers / sizeof *timers; i++)
        put_timer(bytes, timers[i]);
    put_double(bytes, usage->ranks ? usage->time_moments[1] / (double)usage->ranks : 0);
    put_double(bytes, usage->ranks ? usage->byte_moments[1] / (double)usage->ranks : 0);
}

/* Neither calls of fileno nor the addresses of buffers are in a run. */
void put_posix_counters(struct buffer *bytes, struct usage *usage)
{
    const uint64_t *counts = usage->counts;
    const struct usage_flow *reads = &usage->flows[READING], *writes = &usage->flows[WRITING];
    PUT_COUNTERS(bytes, counts[USE_OPENS] + counts[USE_DUPS], NOT_MONITORED, counts[USE_DUPS],
                 reads->calls[INDEPENDENT], writes->calls[INDEPENDENT], counts[USE_SEEKS],
                 counts[USE_STATS], counts[USE_MAPS], counts[USE_SYNCS], counts[USE_DATA_SYNCS],
                 counts[USE_RENAMES_FROM], counts[USE_RENAMES_TO], usage->renamed_from,
                 usage->mode);
    PUT_COUNTERS(bytes, reads->bytes, writes->bytes, reads->highest_byte, writes->highest_byte,
                 reads->consecutive, writes->consecutive, reads->sequential, writes->sequential,
                 counts[USE_SWITCHES], NOT_MONITORED, NOT_MONITORED, counts[USE_MISALIGNED],
                 usage->block_size);
    put_sizes(bytes, usage);
    put_common_values(bytes, &usage->strides);
    put_ending(bytes, usage);
}

/* Nor are hints, or the mode of MPI_File_open. */
void put_mpi_io_counters(struct buffer *bytes, struct usage *usage)
{
    const uint64_t *counts = usage->counts;
    const struct usage_flow *reads = &usage->flows[READING], *writes = &usage->flows[WRITING];
    PUT_COUNTERS(bytes, counts[USE_OPENS], counts[USE_COLLECTIVE_OPENS]);
    for (int style = 0; style < TRANSFER_STYLES; style++)
        PUT_COUNTERS(bytes, reads->calls[style], writes->calls[style]);
    PUT_COUNTERS(bytes, counts[USE_SYNCS], NOT_MONITORED, counts[USE_VIEWS], NOT_MONITORED,
                 reads->bytes, writes->bytes, counts[USE_SWITCHES]);
    put_sizes(bytes, usage);
    put_ending(bytes, usage);
}

void usage_destroy(struct usage *usage)
{
    if (!usage)
        return;
    tally_release(&usage->sizes);
    tally_release(&usage->strides);
    free(usage);
}
