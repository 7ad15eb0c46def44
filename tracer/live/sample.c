#include "tracer/live/sample.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/elf/kept_module.h"
#include "tracer/threads/pause.h"
#include "tracer/threads/program.h"

/* A thread can stop only once it has a core, and once the kernel has finished with it. */
#define STOP_LIMIT_NS (3 * SECOND_NS)

enum outcome {
    SAMPLED,
    GONE,
    BUSY,
};

/* Between its attempts, a call that was resumed goes by other names. At its exit, its
 * result may stand in the place of an argument. */
static void name_resumed_call(const struct thread *thread, struct thread_view *view)
{
    if (view->call == NOT_IN_CALL ||
        (!thread->resumption.is_active && thread->state != THREAD_IN_CALL))
        return;
    view->call = thread->actor.raw.number;
    memcpy(view->arguments, thread->actor.raw.arguments, sizeof view->arguments);
}

/* /proc gives little more than the address. In the recorder, the ring has all the rest. */
static void leave_recorder(const struct thread *thread, struct thread_view *view)
{
    uint64_t *address = &view->registers.values[PROGRAM_COUNTER];
    bool is_inside = *address - RECORDER_ADDRESS < RECORDER_CODE_SIZE;
    struct registers registers = {0};
    registers_set_address(&registers, *address);
    fast_thread_see_app(&thread->fast, &registers);
    *address = registers_address(&registers);
    if (is_inside)
        view->registers = dwarf_registers_of(&registers);
}

static enum outcome try_thread(struct capture *capture, const struct thread *thread,
                               bool is_last_try)
{
    pid_t tid = thread->actor.tid;
    struct thread_view view;
    struct registers registers;
    /* /proc first: it would take one that has just stopped at a call for blocked in it. */
    enum thread_activity activity = thread_view_of_blocked(tid, &view);
    if (activity == THREAD_IS_GONE)
        return GONE;
    if (activity == THREAD_IS_FORBIDDEN) {
        capture_note_trouble(capture, "its memory cannot be read");
        return SAMPLED;
    }
    if (thread_app_registers(thread, &registers)) {
        bool was_woken = result_is_wake_up(registers_result(&registers));
        view = thread_view_of_registers(tid, &registers, was_woken);
        name_resumed_call(thread, &view);
        capture_add_stopped(capture, &view);
        return SAMPLED;
    }
    if (activity == THREAD_IS_RUNNING)
        return BUSY;
    leave_recorder(thread, &view);
    name_resumed_call(thread, &view);
    /* /proc does not give the register that holds a return address. */
    view.may_be_stopped = !PUSHED_BY_CALL && !is_last_try;
    return capture_add_blocked(capture, &view) ? SAMPLED : BUSY;
}

/* Returns false if it has gone. */
static bool sample_thread(struct capture *capture, struct thread *thread, struct pause *pause)
{
    enum outcome outcome = try_thread(capture, thread, false);
    if (outcome == BUSY)
        thread_request_stop(thread);
    while (outcome == BUSY && pause_wait(pause))
        outcome = try_thread(capture, thread, false);
    if (outcome == BUSY)
        outcome = try_thread(capture, thread, true);
    if (outcome == BUSY)
        capture_note_trouble(capture, "a thread is busy in the kernel, or gets no time on a core");
    return outcome != GONE;
}

struct capture *sample_begin(const struct traced_rank *rank, const struct process *process,
                             unsigned parts)
{
    return capture_begin(process ? process->account.pid : 0, rank->identity.rank.number, rank->host,
                         parts);
}

struct text sample_finish(struct capture *capture)
{
    struct snapshot *snapshot = capture_finish(capture);
    struct text bytes = snapshot_encode(snapshot);
    snapshot_destroy(snapshot);
    return bytes;
}

static void add_queues(const struct traced_rank *rank, const struct process *process,
                       struct capture *capture)
{
    struct thread **threads = process_threads(rank, process);
    const struct library_thread **parts = NULL;
    size_t count = 0;
    for (size_t i = 0; threads[i]; i++)
        ARRAY_APPEND(parts, count, &threads[i]->library);
    library_read_queues(parts, count, capture_snapshot(capture));
    free(parts);
    free(threads);
}

struct text sample_process(const struct traced_rank *rank, const struct process *process,
                           unsigned parts, const struct lead_thread *lead)
{
    struct capture *capture = sample_begin(rank, process, parts);
    const struct thread *leader = process ? thread_find(rank, process->account.pid) : NULL;
    if (leader && leader->is_job_stopped)
        capture_snapshot(capture)->state = 'T';
    if (parts && !rank->app_has_started)
        capture_note_trouble(capture, "it has not started");
    if (parts & SNAPSHOT_QUEUES)
        add_queues(rank, process, capture);
    if (!(parts & SNAPSHOT_STACK) || !rank->app_has_started)
        return sample_finish(capture);

    if (lead) {
        struct thread_view view =
            thread_view_of_registers(lead->thread->actor.tid, &lead->registers, false);
        capture_add_stopped(capture, &view);
    }
    bool found = lead;
    struct pause pause = {.deadline = monotonic_ns() + STOP_LIMIT_NS};
    struct thread **threads = process_threads(rank, process);
    for (size_t i = 0; threads[i] && (!found || (parts & SNAPSHOT_ALL_THREADS)); i++)
        if (!lead || threads[i] != lead->thread)
            found |= sample_thread(capture, threads[i], &pause);
    free(threads);
    pause_end(&pause);
    if (!found)
        capture_note_trouble(capture, SNAPSHOT_HAS_ENDED);
    const struct snapshot *snapshot = capture_snapshot(capture);
    for (size_t i = 0; i < snapshot->module_count; i++)
        kept_module_save(rank->run_directory, snapshot->pid, &snapshot->modules[i]);
    return sample_finish(capture);
}
