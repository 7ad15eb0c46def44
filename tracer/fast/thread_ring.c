#include "tracer/fast/thread_ring.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/arch/recorder_image.h"
#include "tracer/fast/inject.h"
#include "tracer/fast/install.h"
#include "tracer/inspect/descriptors.h"

enum {
    /* Rings count toward the tracer's memory, so with many of them each uses less of its slot. */
    ALL_RINGS_SIZE = 1536 * 1024,
    RING_LIMIT_MIN = 24 * 1024,
};

static uint64_t ring_limit(const struct fast_path *fast_path)
{
    uint64_t share = ALL_RINGS_SIZE / fast_path->reader_count;
    return share > RING_CAPACITY ? RING_CAPACITY : share < RING_LIMIT_MIN ? RING_LIMIT_MIN : share;
}

static struct pool_slot *find_hints(const struct fast_thread *thread)
{
    const struct fast_path *fast_path = thread->fast_path;
    for (size_t i = 0; i < fast_path->reader_count; i++) {
        const struct fast_thread *other = fast_path->readers[i]->owner;
        if (other->files == thread->actor->files)
            return other->hint_slot;
    }
    return NULL;
}

static enum attach_outcome refuse(struct fast_thread *thread)
{
    thread->ringless_for_good = true;
    install_report_failure(thread, "there is no room for another thread's ring");
    return RING_REFUSED;
}

static enum attach_outcome grow_pool(struct fast_thread *thread, struct registers *registers,
                                     size_t needed_slots)
{
    struct space *space = thread->space;
    if (space_is_being_copied(space))
        return RING_REFUSED;
    size_t slots = needed_slots + needed_slots / 2;
    const uint64_t arguments[CALL_ARGUMENTS] = {POOL_ADDRESS, space->mapped_slots * POOL_SLOT_SIZE,
                                                slots * POOL_SLOT_SIZE};
    if (inject_call(thread->actor->tid, registers, SYSCALL_mremap, arguments) == POOL_ADDRESS)
        space->mapped_slots = slots;
    else
        refuse(thread);
    return RING_CALL_CANCELLED;
}

static void start_reading(struct fast_thread *thread)
{
    struct fast_path *fast_path = thread->fast_path;
    struct ring *ring = thread->ring_slot->memory;
    thread->files = fd_table_share(thread->actor->files);
    fd_table_use_hints(thread->files, thread->hint_slot->memory);
    thread->reader = allocate(sizeof *thread->reader);
    thread->reader->ring = ring;
    thread->reader->actor = thread->actor;
    thread->reader->owner = thread;
    fast_path->readers = reallocate(fast_path->readers,
                                    (fast_path->reader_count + 1) * sizeof(struct ring_reader *));
    fast_path->readers[fast_path->reader_count++] = thread->reader;

    ring->entry = recorder_entry(false);
    ring->self = slot_address(thread->ring_slot);
    ring->stack_top = ring->self + offsetof(struct ring, stack) + sizeof ring->stack;
    ring->limit = ring_limit(fast_path);
    ring->hints = slot_address(thread->hint_slot);
    ring->uses_cycles = fast_path->feed.clock.uses_cycles;
    ring->handle_flags = descriptor_handle_flags();
    ring->plain_mounts = catalog_plain_mounts(&fast_path->feed.observer->catalog);
}

enum attach_outcome thread_ring_attach(struct fast_thread *thread, struct registers *registers)
{
    struct space *space = thread->space;
    struct pool_slot *hints = find_hints(thread);
    size_t last_index = pool_free_index(space->pool, hints ? 0 : 1);
    if (hints && hints->index > last_index)
        last_index = hints->index;
    if (last_index == POOL_SLOTS_MAX || (hints && hints->pool != space->pool))
        return refuse(thread);
    if (last_index >= space->mapped_slots)
        return grow_pool(thread, registers, last_index + 1);

    if (hints)
        hints->users++;
    thread->hint_slot = hints ? hints : pool_slot_create(space->pool);
    thread->ring_slot = thread->hint_slot ? pool_slot_create(space->pool) : NULL;
    if (!thread->ring_slot) {
        pool_slot_release(thread->hint_slot);
        return refuse(thread);
    }
    start_reading(thread);
    recorder_set_ring(registers, slot_address(thread->ring_slot));
    return RING_ATTACHED;
}

/* What the lost calls did to the descriptors is unknown, so the model starts again from /proc. */
static void report_damage(struct fast_thread *thread)
{
    struct observer *observer = thread->fast_path->feed.observer;
    struct record record =
        account_record(thread->actor->account, RECORD_GAP, thread->actor->tid, 0);
    record.gap.calls = UNKNOWN;
    record.gap.cause = text_of("the program overwrote the memory in which its calls were recorded");
    journal_add(observer->journal, &record);
    observer_forget_files(observer, thread->actor);
    thread->ringless_for_good = true;
}

void thread_ring_detach(struct fast_thread *thread)
{
    struct fast_path *fast_path = thread->fast_path;
    struct ring_reader *reader = thread->reader;
    if (!reader)
        return;
    ring_reader_take_counts(&fast_path->feed, reader);
    if (reader->entered)
        observer_abandon(fast_path->feed.observer, thread->actor);
    ring_reader_reset(reader);
    if (reader->damaged)
        report_damage(thread);

    size_t index = 0;
    while (fast_path->readers[index] != reader)
        index++;
    fast_path->readers[index] = fast_path->readers[--fast_path->reader_count];
    free(reader);
    if (thread->hint_slot->users == 1)
        fd_table_use_hints(thread->files, NULL);
    fd_table_release(thread->files);
    pool_slot_release(thread->hint_slot);
    pool_slot_release(thread->ring_slot);
    thread->reader = NULL;
    thread->stops = 0;
}

bool thread_ring_reset(struct fast_thread *thread, struct registers *registers)
{
    struct ring_reader *reader = thread->reader;
    if (!reader)
        return false;
    /* Outside the recorder, a call can be in progress only in a ring that lies. */
    reader->damaged |= reader->entered;
    if (!reader->damaged)
        ring_reader_reset(reader);
    if (reader->damaged || thread->files != thread->actor->files) {
        thread_ring_detach(thread);
        recorder_set_ring(registers, 0);
        return true;
    }
    reader->ring->limit = ring_limit(thread->fast_path);
    return false;
}
