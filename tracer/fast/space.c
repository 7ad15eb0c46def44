#include "tracer/fast/space.h"

#include <stdlib.h>
#include <sys/ptrace.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/fast/sites.h"
#include "tracer/inspect/process_status.h"
#include "tracer/inspect/stop.h"

#define PAUSE_TIME_LIMIT_NS (100 * MILLISECOND_NS)

void space_join(struct fast_thread *thread, struct space *space)
{
    thread->space = space;
    thread->next = space->threads;
    thread->previous = NULL;
    if (thread->next)
        thread->next->previous = thread;
    space->threads = thread;
}

void space_create(struct fast_thread *thread)
{
    space_join(thread, allocate(sizeof(struct space)));
}

void space_fork(struct fast_thread *thread, const struct space *parent)
{
    space_create(thread);
    thread->space->state = parent->state;
    thread->space->pool = pool_share(parent->pool);
    thread->space->mapped_units = parent->mapped_units;
    sites_copy(thread->space, parent);
}

void space_leave(struct fast_thread *thread)
{
    struct space *space = thread->space;
    if (!space)
        return;
    *(thread->previous ? &thread->previous->next : &space->threads) = thread->next;
    if (thread->next)
        thread->next->previous = thread->previous;
    thread->space = NULL;
    if (space->threads)
        return;
    sites_release(space);
    pool_slot_release(space->spare_ring);
    pool_release(space->pool);
    free(space);
}

static void set_pause(struct space *space, uint32_t pause)
{
    for (struct fast_thread *thread = space->threads; thread; thread = thread->next)
        if (thread->reader)
            __atomic_store_n(&thread->reader->ring->pause, pause, __ATOMIC_SEQ_CST);
}

static bool is_in_recorder(const struct fast_thread *thread)
{
    return thread->reader && __atomic_load_n(&thread->reader->ring->phase, __ATOMIC_SEQ_CST);
}

/* A thread that sleeps in the recorder will wait there for the pause to end, so its call need not
 * be disturbed. Only the kernel's word that it sleeps orders its stores and loads with ours. */
static bool is_paused(const struct fast_thread *thread)
{
    pid_t tid = thread->actor->tid;
    if (thread->is_watched ||
        (is_in_recorder(thread) && thread_is_off_cpu(tid) && is_in_recorder(thread)))
        return true;
    return stop_peek(tid, false).kind != STOP_NONE;
}

bool space_is_being_copied(const struct space *space)
{
    for (struct fast_thread *thread = space->threads; thread; thread = thread->next)
        if (thread->is_forking)
            return true;
    return false;
}

bool space_pause(struct fast_thread *stopped)
{
    struct space *space = stopped->space;
    if (space_is_being_copied(space))
        return false;
    set_pause(space, 1);

    pid_t *interrupted = NULL;
    size_t count = 0;
    for (struct fast_thread *thread = space->threads; thread; thread = thread->next) {
        if (thread == stopped || is_paused(thread))
            continue;
        thread->was_interrupted = true;
        ptrace(PTRACE_INTERRUPT, thread->actor->tid, NULL, NULL);
        ARRAY_APPEND(interrupted, count, thread->actor->tid);
    }
    int64_t deadline = monotonic_ns() + PAUSE_TIME_LIMIT_NS;
    while (count > 0 && monotonic_ns() < deadline) {
        /* One that sleeps in the kernel will stop before it leaves there. */
        pid_t last = interrupted[count - 1];
        if (stop_peek(last, false).kind != STOP_NONE || thread_is_off_cpu(last))
            count--;
        else
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    free(interrupted);
    if (count > 0)
        space_unpause(space);
    return count == 0;
}

void space_unpause(struct space *space)
{
    set_pause(space, 0);
}
