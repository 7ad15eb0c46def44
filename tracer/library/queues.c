/* Reads a process's pending messages from the interposer's tables, while the process runs on. */
#include <linux/futex.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/library/slot_reader.h"
#include "tracer/stacks/thread_view.h"

#define TABLE_AT(interposer, member)                                                               \
    ((interposer)->state + offsetof(struct interposer_state, messages.member))

#define POLLING_MIN_NS (SECOND_NS / 10)

enum {
    CHUNK_SIZE = 64 * 1024
};

struct reading {
    const struct library_thread *thread; /* any that is alive */
    struct snapshot *snapshot;
    struct int_map waits; /* by request handle: the number of the wait that it is in */
};

static void add_entry(struct reading *reading, struct queue_entry entry, uint32_t site_id)
{
    const struct call_site *site = call_site_find(reading->thread->library, site_id);
    struct snapshot *snapshot = reading->snapshot;
    entry.module =
        site && site->module.path ? snapshot_module_index(snapshot, &site->module) : NO_MODULE;
    if (site) {
        entry.name = copy_string(site->function->text);
        entry.offset = site->offset;
    }
    ARRAY_APPEND(snapshot->queue, snapshot->queue_size, entry);
}

static struct queue_entry message(const struct reading *reading, enum queue_kind kind, int32_t comm,
                                  int32_t peer, int32_t tag)
{
    const struct groups *groups = &reading->thread->library->groups;
    int32_t rank = groups_world_rank(groups, comm, peer);
    if (peer == PEER_ANY && groups_reach_other_world(groups, comm))
        peer = PEER_UNKNOWN;
    return (struct queue_entry){.kind = kind,
                                .group = comm,
                                .peer = peer < 0   ? peer
                                        : rank < 0 ? PEER_UNKNOWN
                                                   : rank,
                                .tag = tag,
                                .bytes = UNKNOWN};
}

/* `common` gives the wait, and a collective's place in the order. */
static void add_operation(struct reading *reading, const struct call_details *details,
                          uint32_t site_id, struct queue_entry common)
{
    const struct call_site *site = call_site_find(reading->thread->library, site_id);
    struct queue_entry parts[2];
    int count = 0;
    if (details->tag != ABSENT && details->peer != PEER_NULL)
        parts[count++] = message(reading, QUEUE_SEND, details->comm, details->peer, details->tag);
    if (details->source != ABSENT && details->source != PEER_NULL)
        parts[count++] =
            message(reading, site && site->mpi.role == MPI_ROLE_PROBE ? QUEUE_PROBE : QUEUE_RECEIVE,
                    details->comm, details->source, details->source_tag);
    if (details->tag == ABSENT && details->source == ABSENT && common.count)
        parts[count++] =
            message(reading, QUEUE_COLLECTIVE,
                    details->file != ABSENT ? details->file : details->comm, details->peer, 0);
    if (count)
        parts[0].bytes = details->bytes;
    for (int i = 0; i < count; i++) {
        parts[i].wait = common.wait;
        parts[i].count = common.count;
        parts[i].order = common.order;
        add_entry(reading, parts[i], site_id);
    }
}

static void take_request(struct reading *reading, const void *untyped)
{
    const struct request_row *row = untyped;
    uintptr_t wait = (uintptr_t)int_map_get(&reading->waits, row->handle);
    if (row->is_active && !row->is_cancelled)
        add_operation(
            reading, &row->details, row->site_id,
            (struct queue_entry){.wait = wait, .count = row->ordinal, .order = row->order});
}

static void take_group(struct reading *reading, const void *untyped)
{
    const struct group_row *row = untyped;
    const struct group *group = groups_find(&reading->thread->library->groups, row->id);
    const char *name = !group ? NULL : group->name && *group->name ? group->name : group->path;
    add_entry(reading,
              (struct queue_entry){.kind = QUEUE_GROUP,
                                   .name = name ? copy_string(name) : NULL,
                                   .group = row->id,
                                   .count = row->collectives},
              0);
}

static void take_channel(struct reading *reading, const void *untyped)
{
    const struct channel_row *row = untyped;
    struct queue_entry entry = message(reading, QUEUE_RECEIVED, row->comm, row->peer, row->tag);
    if ((entry.count = row->received))
        add_entry(reading, entry, 0);
    entry.kind = QUEUE_SENT;
    entry.bytes = row->bytes;
    entry.order = row->bytes_sent;
    if ((entry.count = row->sent))
        add_entry(reading, entry, row->site_id);
}

static void read_table(struct reading *reading, uint64_t address, int bits, size_t row_size,
                       void (*take)(struct reading *reading, const void *row))
{
    char *chunk = allocate(CHUNK_SIZE);
    for (size_t left = (size_t)1 << bits, rows; left; left -= rows, address += rows * row_size) {
        rows = left < CHUNK_SIZE / row_size ? left : CHUNK_SIZE / row_size;
        if (!app_memory_read(reading->thread->actor->tid, address, chunk, rows * row_size))
            break;
        for (const char *row = chunk; row < chunk + rows * row_size; row += row_size)
            if (*(const uint64_t *)row)
                take(reading, row);
    }
    free(chunk);
}

static const struct call_site *site_of(const struct slot_reader *reader,
                                       const struct open_call *call)
{
    uint16_t number = call->site;
    return number < reader->site_count ? reader->sites[number].site : NULL;
}

/* The innermost MPI call that the thread is in, or NULL. */
static const struct open_call *mpi_call_of(const struct library_thread *thread)
{
    const struct slot_reader *reader = thread->readers[0];
    uint32_t depth = reader ? __atomic_load_n(&reader->slot->depth, __ATOMIC_ACQUIRE) : 0;
    for (; depth && depth <= DEPTH_LIMIT; depth--) {
        const struct call_site *site = site_of(reader, &reader->slot->calls[depth - 1]);
        if (site && site->function->is_mpi)
            return &reader->slot->calls[depth - 1];
    }
    return NULL;
}

static bool can_block(const struct mpi_signature *signature)
{
    const uint8_t *places = signature->places;
    return !places[MPI_ARG_FLAG] && !places[MPI_ARG_NEW_REQUEST] &&
           signature->role != MPI_ROLE_START && !(signature->traits & MPI_TRAIT_POLLS);
}

/* As in pthread_join, or idle in a pool: it can go on only if another thread does. */
static bool waits_for_sibling(const struct library_thread *thread)
{
    struct thread_view view;
    if (thread_view_of_blocked(thread->actor->tid, &view) != THREAD_IS_BLOCKED ||
        view.call != SYSCALL_futex)
        return false;
    int command = (int)view.arguments[1] & FUTEX_CMD_MASK;
    return (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && !view.arguments[3];
}

static uint64_t age_of(const struct library_thread *thread, uint64_t stamp)
{
    const struct ring_clock *clock = thread->library->clock;
    return stamp < clock->now.ticks ? clock->now.time - ring_clock_convert(clock, stamp) : 0;
}

static void add_call(struct reading *reading, const struct slot_reader *reader,
                     const struct open_call *call, struct queue_entry wait)
{
    const struct call_site *site = site_of(reader, call);
    add_entry(reading, wait, site->id);
    if (call->is_decoded && site->mpi.role != MPI_ROLE_COMPLETE)
        add_operation(
            reading, &call->details, site->id,
            (struct queue_entry){.wait = wait.wait, .count = call->ordinal, .order = INT64_MAX});
    for (uint32_t i = call->waited_start; i < call->waited_end && i < WAITED_LIMIT; i++)
        int_map_put(&reading->waits, reader->slot->waited[i], (void *)(uintptr_t)wait.wait);
}

/* Returns false unless it has done nothing else in MPI for a while, and still does that. */
static bool add_poll(struct reading *reading, const struct library_thread *thread, uint32_t number)
{
    const struct slot_reader *reader = thread->readers[0];
    uint64_t since = reader ? reader->slot->polling_since : 0;
    struct open_call poll = since ? reader->slot->poll : (struct open_call){0};
    if (!since || !site_of(reader, &poll) ||
        age_of(thread, since) < 2 * age_of(thread, poll.start) ||
        age_of(thread, since) < POLLING_MIN_NS)
        return false;
    add_call(
        reading, reader, &poll,
        (struct queue_entry){.kind = QUEUE_POLL, .wait = number, .count = age_of(thread, since)});
    return true;
}

/* Returns the call's start, or 0 if the thread is not waiting. */
static uint64_t add_wait(struct reading *reading, const struct library_thread *thread,
                         uint32_t number)
{
    const struct open_call *open = mpi_call_of(thread);
    const struct slot_reader *reader = thread->readers[0];
    struct open_call call = open ? *open : (struct open_call){0};
    const struct call_site *site = open ? site_of(reader, &call) : NULL;
    if (thread->is_finalizing)
        add_entry(reading, (struct queue_entry){.kind = QUEUE_FINALIZING}, 0);
    bool can_wait = site && can_block(&site->mpi);
    if ((!can_wait || !site->mpi.role) && add_poll(reading, thread, number))
        can_wait = false;
    /* The callbacks that MPI_Finalize runs are the program's own code. */
    bool may_call_back =
        can_wait && site->mpi.role == MPI_ROLE_FINALIZE && thread->library->has_attribute_callbacks;
    if (may_call_back || (!can_wait && !waits_for_sibling(thread)))
        add_entry(reading, (struct queue_entry){.kind = QUEUE_FREE_THREAD}, 0);
    if (!can_wait)
        return 0;
    add_call(reading, reader, &call,
             (struct queue_entry){.kind = site->mpi.places[MPI_ARG_INDICES] ? QUEUE_WAIT_FOR_ANY
                                                                            : QUEUE_WAIT,
                                  .wait = number,
                                  .count = age_of(thread, call.start)});
    return call.start;
}

void library_read_queues(const struct library_thread *const *threads, size_t count,
                         struct snapshot *snapshot)
{
    const struct interposer *interposer = count ? threads[0]->interposer : NULL;
    struct message_flags flags;
    if (!interposer || interposer->stage != INTERPOSER_READY ||
        !app_memory_read(threads[0]->actor->tid, TABLE_AT(interposer, flags), &flags, sizeof flags))
        return;
    struct reading reading = {.thread = threads[0], .snapshot = snapshot};
    if (!flags.is_running) {
        if (interposer->tracks_mpi)
            add_entry(&reading, (struct queue_entry){.kind = QUEUE_OUTSIDE_MPI}, 0);
        return;
    }
    if (flags.has_overflowed)
        add_entry(&reading, (struct queue_entry){.kind = QUEUE_OVERFLOW}, 0);
    uint64_t *starts = allocate(count * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        if (threads[i]->calls_mpi || threads[i]->is_finalizing ||
            (flags.is_threaded && !threads[i]->belongs_to_mpi))
            starts[i] = add_wait(&reading, threads[i], i + 1);
    read_table(&reading, TABLE_AT(interposer, groups), GROUP_BITS, sizeof(struct group_row),
               take_group);
    read_table(&reading, TABLE_AT(interposer, requests), REQUEST_BITS, sizeof(struct request_row),
               take_request);
    read_table(&reading, TABLE_AT(interposer, channels), CHANNEL_BITS, sizeof(struct channel_row),
               take_channel);
    /* A thread that has moved on meanwhile is not stuck. */
    for (size_t i = 0; i < count; i++) {
        const struct open_call *open = starts[i] ? mpi_call_of(threads[i]) : NULL;
        if (starts[i] && (!open || open->start != starts[i]))
            add_entry(&reading, (struct queue_entry){.kind = QUEUE_FREE_THREAD}, 0);
    }
    free(starts);
    int_map_clear(&reading.waits, NULL);
}
