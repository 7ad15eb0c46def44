#include "tracer/fast/thread_ring.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/arch/recorder_image.h"
#include "tracer/fast/inject.h"
#include "tracer/fast/install.h"
#include "tracer/fast/ring_pointer.h"
#include "tracer/fast/watched_rings.h"
#include "tracer/inspect/descriptors.h"

enum {
    /* Their pages count towards the tracer's memory. */
    LARGE_RINGS_MAX = 6
};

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

static void refuse(struct fast_thread *thread)
{
    if (!thread->ringless_for_good && !thread->reader)
        install_report_failure(thread, "there is no room for another thread's ring");
    thread->ringless_for_good = true;
}

static size_t end_of(const struct pool_slot *slot)
{
    return slot->index + slot->units;
}

static enum attach_outcome grow_pool(struct fast_thread *thread, struct registers *registers,
                                     size_t needed_units)
{
    struct space *space = thread->space;
    if (space_is_being_copied(space))
        return RING_REFUSED;
    size_t units = needed_units + needed_units / 4;
    const uint64_t arguments[CALL_ARGUMENTS] = {POOL_ADDRESS, space->mapped_units * POOL_UNIT_SIZE,
                                                units * POOL_UNIT_SIZE};
    if ((uint64_t)inject_call(thread->actor->tid, registers, SYSCALL_mremap, arguments) ==
        POOL_ADDRESS)
        space->mapped_units = units;
    else
        refuse(thread);
    return RING_CALL_CANCELLED;
}

/* Takes over both slots. */
static void start_reading(struct fast_thread *thread, struct pool_slot *slot,
                          struct pool_slot *hints)
{
    struct fast_path *fast_path = thread->fast_path;
    struct ring *ring = slot->memory;
    thread->ring_slot = slot;
    thread->hint_slot = hints;
    thread->files = fd_table_share(thread->actor->files);
    fd_table_use_hints(thread->files, hints->memory);
    thread->reader = allocate(sizeof *thread->reader);
    thread->reader->ring = ring;
    thread->reader->actor = thread->actor;
    thread->reader->owner = thread;
    thread->reader->capacity = slot->units * POOL_UNIT_SIZE - sizeof *ring;
    fast_path->large_count += slot->units == LARGE_RING_UNITS;
    rings_add(fast_path, thread->reader);

    ring->entry = recorder_entry(false);
    ring->self = slot_address(slot);
    ring->stack_top = ring->self + offsetof(struct ring, stack) + sizeof ring->stack;
    ring->hints = slot_address(hints);
    ring->uses_cycles = fast_path->feed.clock.uses_cycles;
    ring->meter = thread->actor->meter;
    ring->watch = fast_path->feed.observer->watch;
    ring->handle_flags = descriptor_handle_flags();
    ring->plain_mounts = catalog_plain_mounts(&fast_path->feed.observer->catalog);
}

bool thread_ring_can_grow(const struct fast_thread *thread)
{
    return !thread->ringless_for_good && thread->fast_path->large_count < LARGE_RINGS_MAX &&
           (!thread->reader || thread->ring_slot->units < LARGE_RING_UNITS);
}

enum attach_outcome thread_ring_attach(struct fast_thread *thread, struct registers *registers)
{
    struct space *space = thread->space;
    struct pool_slot *hints = find_hints(thread);
    if (hints)
        hints->users++;
    else
        hints = pool_slot_create(space->pool, HINT_UNITS);
    bool is_large = thread_ring_can_grow(thread) && (thread->reader || !space->threads->next);
    struct pool_slot *slot =
        hints && hints->pool == space->pool
            ? pool_slot_create(space->pool, is_large ? LARGE_RING_UNITS : SMALL_RING_UNITS)
            : NULL;
    size_t end = slot ? end_of(slot->index > hints->index ? slot : hints) : 0;
    if (slot && end <= space->mapped_units) {
        thread_ring_detach(thread);
        start_reading(thread, slot, hints);
        ring_pointer_set(thread, registers);
        return RING_ATTACHED;
    }
    pool_slot_release(slot);
    pool_slot_release(hints);
    if (end)
        return grow_pool(thread, registers, end);
    refuse(thread);
    return RING_REFUSED;
}

bool thread_ring_prepare_spare(struct fast_thread *parent, struct registers *registers)
{
    struct space *space = parent->space;
    if (!parent->reader || parent->ringless_for_good || space->state != SPACE_READY)
        return false;
    if (!space->spare_ring)
        space->spare_ring = pool_slot_create(space->pool, SMALL_RING_UNITS);
    return space->spare_ring && end_of(space->spare_ring) > space->mapped_units &&
           grow_pool(parent, registers, end_of(space->spare_ring)) == RING_CALL_CANCELLED;
}

void thread_ring_take_spare(struct fast_thread *child, const struct fast_thread *parent)
{
    struct space *space = child->space;
    struct pool_slot *slot = space->spare_ring;
    if (!slot || end_of(slot) > space->mapped_units || space->state != SPACE_READY ||
        !parent->reader || parent->files != child->actor->files)
        return;
    space->spare_ring = NULL;
    parent->hint_slot->users++;
    memset(slot->memory, 0, sizeof(struct ring));
    start_reading(child, slot, parent->hint_slot);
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
    ring_pointer_withdraw(thread);
    ring_reader_take_counts(&fast_path->feed, reader);
    if (reader->entered)
        observer_abandon(fast_path->feed.observer, thread->actor);
    ring_reader_reset(reader);
    if (reader->damaged)
        report_damage(thread);

    thread->actor->meter = reader->damaged ? thread->actor->meter : reader->ring->meter;
    rings_remove(fast_path, reader);
    free(reader);
    if (thread->hint_slot->users == 1)
        fd_table_use_hints(thread->files, NULL);
    fd_table_release(thread->files);
    pool_slot_release(thread->hint_slot);
    fast_path->large_count -= thread->ring_slot->units == LARGE_RING_UNITS;
    if (thread->ring_slot->units == SMALL_RING_UNITS && !thread->space->spare_ring)
        thread->space->spare_ring = thread->ring_slot;
    else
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
    if (reader->damaged || thread->files != thread->actor->files ||
        thread->space->is_being_vacated) {
        thread_ring_detach(thread);
        if (recorder_has_register(registers))
            recorder_set_ring(registers, 0);
        return true;
    }
    rings_watch(thread->fast_path, reader);
    return false;
}
