#include "tracer/fast/fast_path.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "filters/arch/native.h"
#include "tracer/arch/recorder_entry.h"
#include "tracer/fast/install.h"
#include "tracer/fast/recorder_rules.h"
#include "tracer/fast/ring_pointer.h"
#include "tracer/fast/sites.h"
#include "tracer/fast/thread_ring.h"
#include "tracer/fast/vacate.h"

enum {
    /* A rewrite costs about as much as this many stops. */
    DEFAULT_HOT_AFTER = 12
};

struct fast_path *fast_path_create(struct observer *observer)
{
    struct fast_path *fast_path = allocate(sizeof *fast_path);
    fast_path->feed.observer = observer;
    fast_path->feed.rules = fast_path->rules;
    ring_clock_init(&fast_path->feed.clock);
    recorder_rules_fill(fast_path->rules, observer->policy);
    const char *hot_after = getenv("LANLTRACE_HOT_AFTER");
    fast_path->hot_after = hot_after ? (int)strtol(hot_after, NULL, 10) : DEFAULT_HOT_AFTER;
    return fast_path;
}

void fast_path_destroy(struct fast_path *fast_path)
{
    if (!fast_path)
        return;
    known_code_release(&fast_path->known_code);
    free(fast_path->readers);
    free(fast_path);
}

int64_t fast_path_drain(struct fast_path *fast_path)
{
    if (fast_path->reader_count == 0)
        return monotonic_ns();
    ring_clock_sample(&fast_path->feed.clock);
    fast_path_drain_until(fast_path, fast_path->feed.clock.now.ticks);
    return fast_path->feed.clock.now.time;
}

uint64_t fast_path_drain_until(struct fast_path *fast_path, uint64_t stamp)
{
    return ring_readers_drain(&fast_path->feed, fast_path->readers, fast_path->watched_count,
                              stamp);
}

void fast_path_refresh_hints(struct fast_path *fast_path)
{
    struct observer *observer = fast_path->feed.observer;
    const struct pool_slot *cleared = NULL;
    for (size_t i = 0; observer->hints_are_stale && i < fast_path->reader_count; i++) {
        struct pool_slot *hints = fast_path->readers[i]->owner->hint_slot;
        if (hints != cleared)
            pool_slot_clear(hints);
        cleared = hints;
    }
    observer->hints_are_stale = false;
    bool *views_are_stale = &observer->urings.views_are_stale;
    for (size_t i = 0;
         (*views_are_stale || observer->watch_is_stale) && i < fast_path->reader_count; i++) {
        struct ring *ring = fast_path->readers[i]->ring;
        ring->watch = observer->watch;
        for (int view = 0; *views_are_stale && view < URING_VIEWS; view++)
            ring->urings[view].key = 0;
    }
    *views_are_stale = observer->watch_is_stale = false;
}

void fast_path_take_counts(struct fast_path *fast_path)
{
    for (size_t i = 0; i < fast_path->reader_count; i++)
        ring_reader_take_counts(&fast_path->feed, fast_path->readers[i]);
}

void fast_thread_inherit(struct fast_thread *child, const struct fast_thread *parent,
                         bool shares_memory)
{
    child->is_sandboxed = parent->is_sandboxed;
    child->gave_up_register = parent->gave_up_register;
    if (parent->space && shares_memory) {
        space_join(child, parent->space);
        thread_ring_take_spare(child, parent);
    } else if (parent->space) {
        space_fork(child, parent->space);
    }
}

void fast_thread_keep_ring(struct fast_thread *thread, struct registers *registers)
{
    if (thread->space && thread->space->pool && !thread->gave_up_register)
        ring_pointer_set(thread, registers);
}

void fast_thread_end(struct fast_thread *thread)
{
    thread_ring_detach(thread);
    space_leave(thread);
}

void fast_thread_exec(struct fast_thread *thread)
{
    fast_thread_end(thread);
    thread->stops = 0;
    thread->key = thread->has_key = false;
    thread->ringless_for_good = thread->gave_up_register = thread->has_tried_to_vacate = false;
    if (!thread->fast_path->feed.observer->policy->fast_path)
        return;
    if (thread->is_sandboxed)
        install_report_failure(thread, "the program has a seccomp filter of its own");
    else
        space_create(thread);
}

/* The call stopped at a stub because the ring was full, or missing, or the call needs the tracer.
 * Returns true if it has been cancelled. */
static bool retry_in_recorder(struct fast_thread *thread, struct registers *registers,
                              const struct site_code *code, bool was_filled, bool had_no_room)
{
    bool wants_ring = thread->reader ? was_filled && thread_ring_can_grow(thread)
                                     : !thread->ringless_for_good &&
                                           thread->stops >= thread->fast_path->hot_after;
    enum attach_outcome outcome = wants_ring ? thread_ring_attach(thread, registers) : RING_REFUSED;
    if (outcome == RING_CALL_CANCELLED)
        return true;
    if (outcome == RING_REFUSED && !(thread->reader && had_no_room))
        return false;
    site_code_repeat(code, registers);
    registers_set(thread->actor->tid, registers);
    return true;
}

/* The stubs have noticed too, and make its calls stop. */
static void yield_register(struct fast_thread *thread)
{
    thread_ring_detach(thread);
    thread->gave_up_register = thread->ringless_for_good = true;
    install_report_failure(thread, CPU_FEATURE_IS_TAKEN);
}

bool fast_thread_enter_call(struct fast_thread *thread, struct registers *registers, bool must_stop)
{
    struct space *space = thread->space;
    if (!space)
        return false;
    if (space->state < SPACE_READY) {
        install_step(thread, registers);
        return true;
    }
    if (space->pool && !thread->gave_up_register && !recorder_has_register(registers))
        yield_register(thread);
    if (space->state == SPACE_READY && !ring_pointer_follow_key(thread, registers))
        install_retire(thread, CPU_FEATURE_IS_TAKEN);
    int number = syscall_row_number(registers_number(registers));
    const struct recorder_rule *rule = &thread->fast_path->rules[number];
    const struct ring_reader *reader = thread->reader;
    bool was_filled = reader && reader->tail > reader->capacity / 2;
    bool had_no_room = reader && reader->tail + rule->room > reader->ring->limit;
    bool changed = thread_ring_reset(thread, registers);
    const struct site_code *code =
        sites_find_stub_call(space, registers_address(registers) - SYSCALL_INSTRUCTION_SIZE);
    if (code)
        changed |= site_code_leave(code, registers);
    if (thread->vacates_until) {
        vacate_step(thread, registers);
        return true;
    }
    if ((rule->action == ACTION_STOP || rule->traits & TRAIT_MEMORY) &&
        !install_guard(thread, registers)) {
        registers_rewind(registers);
        registers_set(thread->actor->tid, registers);
        return true;
    }
    if (rule->role == ROLE_CLONE && thread_ring_prepare_spare(thread, registers))
        return true;
    if (rule->action != ACTION_STOP && space->state == SPACE_READY && !must_stop &&
        !thread->gave_up_register) {
        thread->stops += thread->stops < thread->fast_path->hot_after;
        if (code ? retry_in_recorder(thread, registers, code, was_filled, had_no_room)
                 : sites_count_stop(thread, registers))
            return true;
    }
    if (changed)
        registers_set(thread->actor->tid, registers);
    return false;
}

void fast_thread_leave_call(struct fast_thread *thread, struct registers *registers)
{
    if (thread->reader && thread->files != thread->actor->files &&
        thread_ring_reset(thread, registers))
        registers_set(thread->actor->tid, registers);
    if (thread->reader && thread->actor->raw.number == SYSCALL_io_uring_enter &&
        !thread->actor->call.is_open) {
        fast_path_refresh_hints(thread->fast_path);
        urings_teach_view(thread->actor, thread->reader->ring->urings);
    }
}

void fast_thread_force_stop(struct fast_thread *thread, bool force)
{
    if (thread->reader)
        thread->reader->ring->entry =
            recorder_entry(force || thread->vacates_until || thread->space->state == SPACE_RETIRED);
}

static void withdraw_call(struct fast_thread *thread, int number)
{
    struct ring_feed *feed = &thread->fast_path->feed;
    struct account *account = thread->actor->account;
    if (thread->actor->call.is_open)
        observer_withdraw(feed->observer, thread->actor);
    else
        observer_count(feed->observer, account, number, -1);
    account->fast_calls--;
}

/* A call that is only counted has left no record, so the rest comes from its registers. */
static void adopt_counted_call(struct fast_thread *thread, const struct registers *registers)
{
    struct raw_call *raw = &thread->actor->raw;
    const struct ring_clock *clock = &thread->fast_path->feed.clock;
    uint64_t start = thread->reader->ring->counted_start;
    raw->number = syscall_row_number(registers_number(registers));
    raw->start = start ? ring_clock_convert(clock, start) : clock->now.time;
}

enum recorder_stage fast_thread_return_to_app(struct fast_thread *thread,
                                              struct registers *registers)
{
    if (!thread->space || thread->space->rewritten_count == 0)
        return IN_APP;
    struct ring_reader *reader = thread->reader;
    enum recorder_stage where = recorder_unwind(reader ? reader->ring : NULL, registers);
    if (sites_leave(thread->space, registers) && where == IN_APP)
        return AFTER_RECORDING; /* nothing is left to settle */
    if (where == IN_APP || !reader)
        return where;

    if (where == AT_CALL) {
        int native = (int)saved_registers_of(reader->ring)->number;
        withdraw_call(thread, syscall_row_number(syscall_from_native(native)));
    } else if (where == AFTER_CALL && !thread->actor->call.is_open) {
        adopt_counted_call(thread, registers);
    }
    if (where == AFTER_CALL) /* a record may have only the first few */
        registers_arguments(registers, thread->actor->raw.arguments);
    if (where == AFTER_CALL && reader->ring->sampled_end)
        thread->call_end =
            ring_clock_convert(&thread->fast_path->feed.clock, reader->ring->sampled_end);
    if (where == AT_CALL || where == AFTER_CALL)
        reader->entered = false;
    thread_ring_reset(thread, registers);
    return where;
}

void fast_thread_see_app(const struct fast_thread *thread, struct registers *registers)
{
    if (!thread->space || thread->space->rewritten_count == 0)
        return;
    recorder_unwind(thread->reader ? thread->reader->ring : NULL, registers);
    sites_leave(thread->space, registers);
}

void fast_thread_distrust_ring(struct fast_thread *thread, struct registers *registers)
{
    if (thread->reader)
        thread->reader->damaged = true;
    thread_ring_reset(thread, registers);
}

bool fast_thread_is_at_call(const struct fast_thread *thread, const struct registers *registers)
{
    uint64_t address = registers_address(registers);
    return thread->space && thread->space->rewritten_count > 0 &&
           (address == recorder_call_address() || sites_find_stub_call(thread->space, address));
}

bool fast_thread_skip_recorder(const struct fast_thread *thread, struct registers *registers)
{
    for (size_t i = 0; thread->space && i < thread->space->rewritten_count; i++) {
        const struct site_code *code = &thread->space->rewritten[i];
        if (code->stub_address == registers_address(registers)) {
            registers_set_address(registers, site_code_stub_call(code));
            return true;
        }
    }
    return false;
}
