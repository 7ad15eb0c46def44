#include "tracer/crash/ending.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "tracer/inspect/program_kind.h"
#include "tracer/live/hold.h"
#include "tracer/threads/program.h"

/* A script that fails this soon after its child has failed for that reason. */
#define ECHO_NS (SECOND_NS / 2)
/* Scripts run many short commands that fail harmlessly, and a look costs more than one does. */
#define LONG_LIFE_NS SECOND_NS

enum {
    FIRST_PROCESSES = 16,
    KILLED_STATUS = 128,
};

enum standing {
    IS_HELPER,
    IS_SCRIPTS_CHILD,
    IS_RANK,
};

static enum standing standing_of(const struct live *live, const struct process *process)
{
    const struct traced_rank *rank = live->rank;
    if (!rank->app_has_started || !rank->pid || process->has_had_look)
        return IS_HELPER;
    if (process->account.pid == rank->pid || process->runs_mpi)
        return IS_RANK;
    if (process->has_started_mpi)
        return IS_SCRIPTS_CHILD;
    bool is_notable = process->account.number <= FIRST_PROCESSES ||
                      live->recording->now - process->started_at > LONG_LIFE_NS;
    return is_notable && !process->is_under_mpi && !process->launch &&
                   process_stands_for_rank(rank, process)
               ? IS_SCRIPTS_CHILD
               : IS_HELPER;
}

static void settle(struct live *live, enum standing standing, struct look look)
{
    struct look *kept = live->looks.kept;
    if (standing == IS_RANK) {
        look_write(live, look);
        return;
    }
    free((char *)kept[LOOKS_KEPT - 1].snapshot.data);
    memmove(kept + 1, kept, (LOOKS_KEPT - 1) * sizeof *kept);
    kept[0] = look;
}

/* As a shell reports it. */
static int64_t status_of(const struct record *look)
{
    return look->last_look.code + (look->last_look.reason == LOOK_EXIT ? 0 : KILLED_STATUS);
}

/* A script that passes on the status of its child has nothing to show itself. If so, this writes
 * the child's look. */
static bool blame_child(struct live *live, const struct process *process, int status)
{
    for (struct look *kept = live->looks.kept; kept < live->looks.kept + LOOKS_KEPT; kept++) {
        const struct record *record = &kept->record;
        if (record->kind == RECORD_LAST_LOOK && status_of(record) == status &&
            process->account.pid == live->rank->pid &&
            (record->process == live->rank->process_count || kept->is_of_mpi ||
             live->recording->now - record->last_look.taken_at < ECHO_NS) &&
            process_is_starter(process->account.pid)) {
            look_write(live, *kept);
            *kept = (struct look){0};
            return true;
        }
    }
    return false;
}

static int64_t compare_kills(int64_t before, int64_t now, int known, int rose)
{
    return before == UNKNOWN || now == UNKNOWN ? 0 : known | (now > before ? rose : 0);
}

static int64_t memory_kill_flags(const struct live *live)
{
    struct memory_kills before = live->looks.kills_at_start, now = memory_kills_read();
    return compare_kills(before.on_host, now.on_host, LOOK_HOST_COUNT_KNOWN, LOOK_HOST_COUNT_ROSE) |
           compare_kills(before.in_group, now.in_group, LOOK_GROUP_COUNT_KNOWN,
                         LOOK_GROUP_COUNT_ROSE);
}

void ending_see_crash(struct live *live, const struct thread *thread,
                      const struct failure_point *point, bool is_culprit)
{
    enum standing standing = standing_of(live, thread->process);
    if (standing == IS_HELPER || (live->looks.reason == LOOK_CRASH && look_has_explained(live)))
        return;
    struct lead_thread lead = {thread, point->registers, point->failure.signal};
    struct look look =
        look_take(live, thread->process, LOOK_CRASH, is_culprit ? &lead : NULL, false);
    look.record.last_look.code = point->failure.signal;
    look.record.last_look.detail = (int64_t)point->failure.detail;
    look.record.last_look.failure_kind = point->failure.kind;
    thread->process->has_had_look = true;
    settle(live, standing, look);
}

static void see_signal(struct live *live, struct process *process, int signal, pid_t sender,
                       bool is_fatal)
{
    enum standing standing = standing_of(live, process);
    if (standing == IS_HELPER || look_has_explained(live) ||
        (standing != IS_RANK && signal == SIGPIPE))
        return;
    process->has_had_look = is_fatal;
    const struct process *shown = standing == IS_RANK && process->account.pid == live->rank->pid
                                      ? rank_program(live->rank)
                                      : process;
    if (shown == process && is_fatal && blame_child(live, process, KILLED_STATUS + signal))
        return;
    struct look look = look_take(live, shown, LOOK_SIGNAL, NULL, !is_fatal);
    look.record.last_look.code = signal;
    look.record.last_look.detail = sender;
    bool is_own = sender && thread_find(live->rank, sender);
    look.record.last_look.flags |=
        (is_own ? LOOK_SENT_BY_ITSELF : 0) | (signal == SIGKILL ? memory_kill_flags(live) : 0);
    settle(live, standing, look);
}

void ending_see_signal(struct live *live, const struct thread *thread, const siginfo_t *info,
                       enum signal_effect effect)
{
    int signal = info->si_signo;
    /* A handler of one of these may end the program from far away, as Python's does. */
    bool asks_to_end = signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
                       signal == SIGQUIT || signal == SIGXCPU;
    if (effect == SIGNAL_KILLS || (effect == SIGNAL_RUNS_HANDLER && asks_to_end))
        see_signal(live, thread->process, signal, info->si_code <= 0 ? info->si_pid : 0,
                   effect == SIGNAL_KILLS);
}

void ending_see_death(struct live *live, const struct thread *thread, int wait_status)
{
    if (thread->process && WIFSIGNALED(wait_status))
        see_signal(live, thread->process, WTERMSIG(wait_status), 0, true);
}

/* Slurm may kill the other ranks and their tracers together, so they are looked at first. */
static void warn_others(struct live *live)
{
    if (!getenv("SLURM_STEP_ID") || !live->looks.wants_stacks || live->hold.deadline)
        return;
    sender_post(live->recording->sender, &(struct message){.type = MESSAGE_LEAVING});
    hold_stay(live);
}

void ending_see_exit(struct live *live, const struct thread *thread,
                     const struct registers *registers)
{
    struct process *process = thread->process;
    uint64_t arguments[CALL_ARGUMENTS];
    registers_arguments(registers, arguments);
    uint8_t status = arguments[0];
    if (!status && !process->runs_mpi) {
        if (live->looks.reason == LOOK_BYSTANDER && process->account.pid == live->rank->pid)
            look_write(live, look_take(live, process, LOOK_WITHDRAWN, NULL, false));
        return;
    }
    enum standing standing = standing_of(live, process);
    if (standing == IS_HELPER || look_has_explained(live))
        return;
    process->has_had_look = true;
    if (!blame_child(live, process, status)) {
        struct lead_thread lead = {thread, *registers, 0};
        struct look look = look_take(live, process, LOOK_EXIT, &lead, false);
        look.record.last_look.code = status;
        settle(live, standing, look);
    }
    if (standing == IS_RANK)
        warn_others(live);
}
