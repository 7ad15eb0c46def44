#include "tracer/follow/resumption.h"

#include <errno.h>
#include <sys/syscall.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/follow/remainder.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/process_status.h"

static const struct timeout {
    int number;
    int index;
    bool is_milliseconds; /* else a pointer to a timespec */
} timeouts[] = {
    {SYS_epoll_wait, 3, true},          {SYS_epoll_pwait, 3, true},
    {441 /* epoll_pwait2 */, 3, false}, {SYS_semtimedop, 3, false},
    {SYS_rt_sigtimedwait, 2, false},    {SYS_io_getevents, 4, false},
    {SYS_io_pgetevents, 4, false},
};

bool is_restart_code(int64_t result)
{
    return result == -ERESTARTSYS || result == -ERESTARTNOINTR || result == -ERESTARTNOHAND ||
           result == -ERESTART_RESTARTBLOCK;
}

/* A signal for the process wakes one thread, but another may be first to take it. */
static bool sibling_took_ignored_signal(const struct tracer *tracer, const struct thread *thread,
                                        const struct signal_state *signals)
{
    size_t cursor = 0;
    for (const struct thread *other; (other = int_map_next(&tracer->threads, &cursor));) {
        if (other == thread || other->process != thread->process)
            continue;
        struct stop stop = stop_peek(other->actor.tid, false);
        if (stop.kind == STOP_SIGNAL &&
            signal_state_effect(signals, stop.signal) == SIGNAL_IS_IGNORED)
            return true;
    }
    return false;
}

static bool was_disturbed(const struct tracer *tracer, const struct thread *thread)
{
    if (thread->fast.was_interrupted ||
        thread->process->disturbed_at >= thread->resumption.attempt_start)
        return true;
    struct signal_state signals = signal_state_read(thread->actor.tid);
    if (signals.deliverable)
        return signals.deliverable & signals.ignored;
    return sibling_took_ignored_signal(tracer, thread, &signals);
}

/* Whether to go on with a call whose last attempt gave `result`. */
static bool goes_on(const struct tracer *tracer, struct thread *thread, int64_t result)
{
    struct resumption *resumption = &thread->resumption;
    const struct actor *actor = &thread->actor;
    if (result == -EINTR) /* a close has freed its descriptor all the same */
        return actor->raw.number != SYS_close && was_disturbed(tracer, thread);
    if (is_restart_code(result))
        return true;
    struct remainder rest;
    if (result <= 0 || !remainder_find(&rest, actor, resumption->done))
        return false;
    /* A vector goes on one piece at a time. */
    return result == resumption->piece_size ||
           (remainder_would_block(actor) && was_disturbed(tracer, thread));
}

bool resumption_suspend(struct tracer *tracer, struct thread *thread, struct registers *registers)
{
    struct resumption *resumption = &thread->resumption;
    const struct raw_call *raw = &thread->actor.raw;
    int64_t result = registers_result(registers);
    if (resumption->is_active) {
        registers_set_call(registers, raw->number, raw->arguments);
    } else {
        resumption->done = resumption->piece_size = 0;
        resumption->attempt_start = raw->start;
    }
    if (result > 0)
        resumption->done += result;
    bool suspends =
        !(syscall_row(raw->number)->traits & TRAIT_NO_RETURN) && goes_on(tracer, thread, result);
    thread->fast.was_interrupted = false;
    if (resumption->done > 0)
        registers_set_result(registers, resumption->done);
    if (!suspends)
        return false;

    resumption->is_active = true;
    resumption->is_ours = !is_restart_code(registers_result(registers));
    resumption->at_exit = *registers;
    if (resumption->is_ours)
        registers_rewind(registers);
    return true;
}

static uint64_t shorten_timespec(pid_t tid, const struct registers *registers, uint64_t address,
                                 int64_t elapsed)
{
    struct timespec time;
    if (!app_memory_read(tid, address, &time, sizeof time) || time.tv_sec > INT32_MAX)
        return address;
    int64_t left = time.tv_sec * SECOND_NS + time.tv_nsec - elapsed;
    time = left > 0 ? (struct timespec){left / SECOND_NS, left % SECOND_NS} : (struct timespec){0};
    uint64_t scratch = registers_scratch(registers, sizeof time);
    return app_memory_write(tid, scratch, &time, sizeof time) ? scratch : address;
}

static void shorten_timeout(struct remainder *rest, pid_t tid, const struct registers *registers,
                            int64_t elapsed)
{
    for (size_t i = 0; i < COUNT_OF(timeouts); i++) {
        if (timeouts[i].number != rest->number)
            continue;
        uint64_t *timeout = &rest->arguments[timeouts[i].index];
        int64_t left = (int)*timeout - elapsed / MILLISECOND_NS;
        if (!timeouts[i].is_milliseconds)
            *timeout = shorten_timespec(tid, registers, *timeout, elapsed);
        else if ((int)*timeout > 0)
            *timeout = left > 0 ? left : 0;
    }
}

void resumption_continue(struct tracer *tracer, struct thread *thread, struct registers *registers)
{
    struct resumption *resumption = &thread->resumption;
    const struct actor *actor = &thread->actor;
    resumption->attempt_start = tracer->now;
    if (registers_number(registers) != actor->raw.number)
        return; /* restart_syscall, which knows its own remaining time */
    struct remainder rest = {.number = actor->raw.number};
    memcpy(rest.arguments, actor->raw.arguments, sizeof rest.arguments);
    if (resumption->done > 0 && !remainder_find(&rest, actor, resumption->done))
        rest.number =
            -1; /* its vector has gone: skip the call, which then ends with what is done */
    resumption->piece_size = rest.size;
    shorten_timeout(&rest, actor->tid, registers, tracer->now - actor->raw.start);
    registers_set_call(registers, rest.number, rest.arguments);
    registers_set(actor->tid, registers);
}
