#include "tracer/follow/resumption.h"

#include <errno.h>

#include "common/base/clock.h"
#include "tracer/events/remainder.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/process_status.h"

/* A signal for the process wakes one thread, but another may be first to take it. */
static bool sibling_took_ignored_signal(const struct traced_rank *rank, const struct thread *thread,
                                        const struct signal_state *signals)
{
    FOR_EACH_THREAD (other, rank) {
        if (other == thread || other->process != thread->process)
            continue;
        struct stop stop = stop_peek(other->actor.tid, false);
        if (stop.kind == STOP_SIGNAL &&
            signal_state_effect(signals, stop.signal) == SIGNAL_IS_IGNORED)
            return true;
    }
    return false;
}

static bool was_disturbed(const struct traced_rank *rank, const struct thread *thread)
{
    if (thread->fast.was_interrupted ||
        thread->process->disturbed_at >= thread->resumption.attempt_start)
        return true;
    struct signal_state signals = signal_state_read(thread->actor.tid);
    if (signals.deliverable)
        return signals.deliverable & signals.ignored;
    return sibling_took_ignored_signal(rank, thread, &signals);
}

/* Whether to go on with a call whose last attempt gave `result`. */
static bool goes_on(const struct traced_rank *rank, struct thread *thread, int64_t result)
{
    struct resumption *resumption = &thread->resumption;
    const struct actor *actor = &thread->actor;
    if (result == -EINTR) /* a close has freed its descriptor all the same */
        return syscall_row(actor->raw.number)->role != ROLE_CLOSE && was_disturbed(rank, thread);
    if (result_is_restart(result))
        return true;
    struct remainder rest;
    if (result <= 0 || !remainder_find(&rest, actor, resumption->done))
        return false;
    /* A vector goes on one piece at a time. */
    return result == resumption->piece_size ||
           (remainder_would_block(actor) && was_disturbed(rank, thread));
}

bool resumption_suspend(const struct traced_rank *rank, struct thread *thread,
                        struct registers *registers)
{
    struct resumption *resumption = &thread->resumption;
    const struct raw_call *raw = &thread->actor.raw;
    int64_t result = registers_result(registers);
    if (resumption->is_active) {
        registers_restore_call(registers, raw->number, raw->arguments);
    } else {
        resumption->done = resumption->piece_size = 0;
        resumption->attempt_start = raw->start;
    }
    if (result > 0)
        resumption->done += result;
    bool suspends =
        !(syscall_row(raw->number)->traits & TRAIT_NO_RETURN) && goes_on(rank, thread, result);
    thread->fast.was_interrupted = false;
    if (resumption->done > 0)
        registers_set_result(registers, resumption->done);
    if (!suspends)
        return false;

    resumption->is_active = true;
    resumption->resumes = 0;
    resumption->is_ours = !result_is_restart(registers_result(registers));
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
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        enum argument_type type = syscall_row(rest->number)->arguments[i];
        uint64_t *timeout = &rest->arguments[i];
        int64_t left = (int)*timeout - elapsed / MILLISECOND_NS;
        if (type == ARG_TIMEOUT)
            *timeout = shorten_timespec(tid, registers, *timeout, elapsed);
        else if (type == ARG_TIMEOUT_MS && (int)*timeout > 0)
            *timeout = left > 0 ? left : 0;
    }
}

void resumption_continue(struct thread *thread, struct registers *registers, int64_t now)
{
    struct resumption *resumption = &thread->resumption;
    const struct actor *actor = &thread->actor;
    resumption->attempt_start = now;
    if (registers_number(registers) != actor->raw.number)
        return; /* restart_syscall, which knows its own remaining time */
    struct remainder rest = {.number = actor->raw.number};
    memcpy(rest.arguments, actor->raw.arguments, sizeof rest.arguments);
    /* If its vector has gone, skip the call, which then ends with what is done. */
    if (resumption->done > 0 && !remainder_find(&rest, actor, resumption->done))
        rest.number = -1;
    resumption->piece_size = rest.size;
    shorten_timeout(&rest, actor->tid, registers, now - actor->raw.start);
    registers_set_call(registers, rest.number, rest.arguments);
    registers_set(actor->tid, registers);
}
