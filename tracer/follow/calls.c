/* Calls that stop: their entries and exits. */

#include "tracer/events/passed_files.h"
#include "tracer/fast/vacate.h"
#include "tracer/follow/reentry.h"
#include "tracer/follow/resumption.h"
#include "tracer/follow/tracer.h"

static void count_foreign_call(struct tracer *tracer, struct thread *thread)
{
    struct account *account = thread->actor.account;
    account->stopped_calls++;
    observer_count(tracer->rank.observer, account, SYSCALL_FOREIGN, 1);
    if (thread->process->ran_foreign_code)
        return;
    thread->process->ran_foreign_code = true;
    blind_spots_note(&tracer->rank.observer->blind_spots, account, NOTE_FOREIGN_CODE,
                     text_of(account->program));
    observer_forget_files(tracer->rank.observer, &thread->actor);
}

static void begin_call(struct tracer *tracer, struct thread *thread, struct registers *registers)
{
    struct actor *actor = &thread->actor;
    struct raw_call *raw = &actor->raw;
    raw->number = syscall_row_number(registers_number(registers));
    raw->stopped = true;
    raw->start = tracer->recording.now;
    raw->positions = (struct asked_positions){UNKNOWN, UNKNOWN};
    raw->request = (struct text){0};
    registers_arguments(registers, raw->arguments);
    const struct call_plan *plan = &tracer->rank.observer->plans[raw->number];
    if (!tracer->rank.app_has_started && plan->row->role != ROLE_EXEC)
        return;
    /* It continues a call that never stopped, and was not counted either. */
    if (raw->number == SYSCALL_restart_syscall && !tracer->rank.observer->policy->count_uncaptured)
        return;

    actor->account->stopped_calls++;
    if (plan->observed) {
        raw_call_copy_inputs(raw, actor->tid);
        observer_enter(tracer->rank.observer, actor);
    } else {
        observer_count(tracer->rank.observer, actor->account, raw->number, 1);
    }
    if (plan->row->role == ROLE_EXEC)
        observer_look_last(tracer->rank.observer, actor, raw->start);
    if (plan->row->role == ROLE_CLONE)
        birth_prepare(thread, registers);
    if (plan->observed || !(plan->row->traits & TRAIT_NO_RETURN))
        thread->state = THREAD_IN_CALL;
}

static void take_over_from_recorder(struct tracer *tracer, struct thread *thread,
                                    struct registers *registers)
{
    if (fast_thread_return_to_app(&thread->fast, registers) == AFTER_CALL)
        call_returned(tracer, thread, registers);
    registers_cancel_call(registers);
    registers_set(thread->actor.tid, registers);
}

void on_call_entry(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct registers registers;
    if (!registers_get(stop->tid, &registers))
        return;
    thread->reentry.stage = REENTRY_NONE;
    bool is_resumed = thread->state == THREAD_SUSPENDED;
    enum handover_outcome outcome;
    if (registers_show_foreign_call(&registers)) {
        count_foreign_call(tracer, thread);
    } else if (thread->fast.reader && recorder_is_consulting(&registers)) {
        take_over_from_recorder(tracer, thread, &registers);
    } else if (fast_thread_enter_call(&thread->fast, &registers,
                                      is_resumed ||
                                          library_watches_call(&thread->library, &registers)) ||
               (!is_resumed && library_take_call(&thread->library, &registers))) {
        if (thread->library.is_finalizing)
            look_write(&tracer->live,
                       look_take(&tracer->live, thread->process, LOOK_FINALIZE, NULL, false));
        thread->library.is_finalizing = false;
        /* An injected call may have found the thread dying: that stop is the loop's to handle. */
        enum stop_kind present = stop_peek(stop->tid, false).kind;
        if (present != STOP_CALL_ENTRY && present != STOP_CALL_EXIT)
            return;
    } else if (is_resumed) {
        resumption_continue(thread, &registers, tracer->recording.now);
        thread->state = THREAD_IN_CALL;
    } else if (syscall_row(registers_number(&registers))->role == ROLE_EXEC &&
               (outcome = handover_offer(&tracer->rank, &tracer->successors, thread, &registers,
                                         tracer->recording.now)) != IS_NO_RANK) {
        if (outcome == HANDED_OVER || stop_peek(stop->tid, false).kind != STOP_CALL_EXIT)
            return;
    } else {
        begin_call(tracer, thread, &registers);
        if (!crash_watch_call(&tracer->crash_watch, thread, &registers))
            return;
    }
    thread_resume(tracer, thread, 0);
}

/* `registers` may be NULL. */
static void finish(struct tracer *tracer, struct thread *thread, int64_t result,
                   const struct registers *registers)
{
    struct actor *actor = &thread->actor;
    thread->state = THREAD_RUNNING;
    thread->resumption.is_active = false;
    passed_files_notice(tracer->rank.observer, actor, result);
    if (!actor->call.is_open)
        return;
    actor->raw.stopped = true;
    actor->raw.end = thread->fast.call_end ? thread->fast.call_end : tracer->recording.now;
    actor->raw.result = result;
    if (tracer->rank.app_has_started) {
        raw_call_copy_outputs(&actor->raw, actor->tid);
        if (registers)
            io_sampler_see_call(tracer->sampler, thread, registers);
        observer_exit(tracer->rank.observer, actor);
    } else {
        /* One of our own tries along PATH. */
        observer_withdraw(tracer->rank.observer, actor);
        actor->account->stopped_calls--;
    }
}

void call_finish(struct tracer *tracer, struct thread *thread, int64_t result)
{
    finish(tracer, thread, result, NULL);
}

static void withdraw_call(struct tracer *tracer, struct thread *thread)
{
    struct actor *actor = &thread->actor;
    thread->state = THREAD_RUNNING;
    if (actor->call.is_open)
        observer_withdraw(tracer->rank.observer, actor);
    else
        observer_count(tracer->rank.observer, actor->account, actor->raw.number, -1);
}

/* With --uncaptured off, a site that makes any call brings others than we want to the recorder. */
static bool would_stop_again(const struct tracer *tracer, const struct thread *thread)
{
    return thread->state == THREAD_IN_CALL || thread->actor.call.is_open ||
           tracer->rank.observer->policy->count_uncaptured ||
           syscall_row(thread->actor.raw.number)->traits & TRAIT_FRAGILE;
}

static bool end_or_suspend(struct tracer *tracer, struct thread *thread,
                           struct registers *registers)
{
    bool changed = thread->resumption.is_active;
    registers_recall_first(registers, thread->actor.raw.arguments[0]);
    if (thread->birth.is_expected)
        changed |= birth_conclude(thread, registers);
    if (vacate_for_call(&thread->fast, registers_result(registers))) {
        withdraw_call(tracer, thread);
        registers_rewind(registers);
        return true;
    }
    if (would_stop_again(tracer, thread) && resumption_suspend(&tracer->rank, thread, registers)) {
        thread->state = THREAD_SUSPENDED;
        return changed || thread->resumption.is_ours;
    }
    finish(tracer, thread, registers_result(registers), registers);
    return changed;
}

bool call_returned(struct tracer *tracer, struct thread *thread, struct registers *registers)
{
    bool changed = end_or_suspend(tracer, thread, registers);
    thread->fast.call_end = 0;
    return changed;
}

void on_call_exit(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct registers registers;
    if (!registers_get(stop->tid, &registers))
        return;
    if (thread->reentry.stage != REENTRY_NONE) {
        reentry_continue(tracer, thread, &registers);
    } else if (thread->state == THREAD_IN_CALL) {
        if (call_returned(tracer, thread, &registers))
            registers_set(stop->tid, &registers);
        fast_thread_leave_call(&thread->fast, &registers);
    }
    thread_resume(tracer, thread, 0);
}
