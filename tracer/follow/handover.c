#include "tracer/follow/handover.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/descriptors.h"
#include "common/base/memory.h"
#include "common/base/version.h"
#include "common/launch/proc.h"
#include "common/launch/process_stat.h"
#include "tracer/arch/recorder_image.h"
#include "tracer/fast/inject.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/own_files.h"

enum {
    VARIABLES_MAX = 16384
};

static bool tell(int channel, const void *message, size_t size)
{
    return TEMP_FAILURE_RETRY(send(channel, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static bool hear(int channel, void *message, size_t size)
{
    return TEMP_FAILURE_RETRY(recv(channel, message, size, 0)) == (ssize_t)size;
}

static char **read_environment(pid_t tid, uint64_t array)
{
    char **entries = NULL;
    size_t count = 0;
    for (uint64_t entry; count < VARIABLES_MAX &&
                         app_memory_read(tid, array + count * sizeof entry, &entry, sizeof entry) &&
                         entry;) {
        struct text text = app_memory_copy_string(tid, entry);
        ARRAY_APPEND(entries, count, copy_bytes(text.data, text.size));
        free((char *)text.data);
    }
    ARRAY_APPEND(entries, count, NULL);
    return entries;
}

/* Reading the environment costs two calls for each variable, so most execs must be spared it. */
static bool may_start_rank(const struct traced_rank *rank, const struct process *process)
{
    const struct process *parent = int_map_get(&rank->processes, process->parent_number);
    struct process_stat stat;
    if (!parent || process->launch)
        return parent;
    if (!process_stat_read(parent->account.pid, &stat))
        return false;
    for (const struct rank_family *family = rank_families; family->number; family++)
        if (name_is_among(stat.name, family->daemons))
            return true;
    return false;
}

static int path_index(const struct registers *registers)
{
    return syscall_find_argument(syscall_row(registers_number(registers)), ARG_PATH, 0);
}

static bool find_inner_rank(const struct traced_rank *rank, const struct thread *thread,
                            const struct registers *registers, struct rank_identity *inner)
{
    if (!may_start_rank(rank, thread->process))
        return false;
    uint64_t arguments[CALL_ARGUMENTS];
    registers_arguments(registers, arguments);
    char **environment = read_environment(thread->actor.tid, arguments[path_index(registers) + 2]);
    bool found = launch_starts_rank(rank, thread, environment, inner);
    for (char **entry = environment; *entry; entry++)
        free(*entry);
    free(environment);
    return found;
}

static bool find_file_server(const struct traced_rank *rank, const struct thread *thread,
                             const struct registers *registers, struct handover *handover)
{
    const struct process *process = thread->process;
    if (!process->parent_number || process->thread_count > 1)
        return false;
    uint64_t arguments[CALL_ARGUMENTS];
    registers_arguments(registers, arguments);
    struct text path = app_memory_copy_string(thread->actor.tid, arguments[path_index(registers)]);
    handover->is_helper = program_serves_files(path);
    handover->inner = rank->identity;
    free((char *)path.data);
    return handover->is_helper;
}

/* Returns our end of a channel to it, or -1. It is no child of ours, for we wait for all those. */
static int start_successor(char *const *options)
{
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
        return -1;
    char **words = NULL;
    size_t count = 0;
    ARRAY_APPEND(words, count, TRACER_NAME);
    ARRAY_APPEND(words, count, format_string(HANDOVER_OPTION "=%d", channel[1]));
    do
        ARRAY_APPEND(words, count, *options);
    while (*options++);
    pid_t middle = fork();
    if (middle == 0) {
        if (fork() == 0) {
            descriptors_withhold_from_programs();
            fcntl(channel[1], F_SETFD, 0);
            char *self = proc_link("/proc/self/exe"); /* by name, so that ps shows that */
            execv(self && access(self, X_OK) == 0 ? self : "/proc/self/exe", words);
        }
        _exit(EXIT_SUCCESS);
    }
    if (middle > 0)
        TEMP_FAILURE_RETRY(waitpid(middle, NULL, 0));
    close(channel[1]);
    free(words[1]);
    free(words);
    return channel[0];
}

static struct stop await_stop(pid_t tid)
{
    struct stop stop;
    while ((stop = stop_peek(tid, true)).kind == STOP_NONE)
        ;
    return stop;
}

static void block_signals(pid_t tid, uint64_t signals)
{
    ptrace(PTRACE_SETSIGMASK, tid, sizeof signals, &signals);
}

/* `entry` is the thread's registers at the entry of its exec. */
static struct registers registers_to_call(const struct thread *thread, struct registers entry)
{
    registers_rewind(&entry);
    if (thread->fast.space && thread->fast.space->pool && !thread->fast.gave_up_register)
        recorder_set_ring(&entry, 0);
    return entry;
}

static void let_go(struct traced_rank *rank, struct thread *thread, struct registers entry,
                   int64_t time)
{
    struct process *process = thread->process;
    pid_t tid = thread->actor.tid;
    registers_set_call(&entry, SYSCALL_ppoll,
                       (uint64_t[CALL_ARGUMENTS]){[CALL_ARGUMENTS - 1] = FREE_WAIT_MARK});
    struct registers waiting = registers_to_call(thread, entry);
    observer_forget_files(rank->observer, &thread->actor);
    thread_destroy(rank, thread);
    process_end(rank, process, UNKNOWN, time);
    registers_set(tid, &waiting);
    ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

static void note_kept_rank(struct traced_rank *rank, struct thread *thread, int64_t time)
{
    struct record record =
        account_record(thread->actor.account, RECORD_UNSEEN, thread->actor.tid, time);
    record.unseen.cause = UNSEEN_RANK;
    journal_add(rank->observer->journal, &record);
}

enum handover_outcome handover_offer(struct traced_rank *rank, const struct successors *successors,
                                     struct thread *thread, struct registers *registers,
                                     int64_t time)
{
    pid_t tid = thread->actor.tid, successor = 0;
    struct handover handover = {.pid = tid};
    if (thread->process->stays_with_us ||
        !(find_inner_rank(rank, thread, registers, &handover.inner) ||
          find_file_server(rank, thread, registers, &handover)))
        return IS_NO_RANK;
    const struct registers entry = *registers;
    handover.registers = registers_to_call(thread, entry);
    snprintf(handover.claimed_job_id, JOB_ID_SIZE, "%s", successors->claimed_job_id);
    ptrace(PTRACE_GETSIGMASK, tid, sizeof handover.blocked_signals, &handover.blocked_signals);
    int channel = start_successor(successors->options);
    hear(channel, &successor, sizeof successor);
    const uint64_t for_yama[CALL_ARGUMENTS] = {PR_SET_PTRACER, successor};
    bool is_taken = inject_call(tid, registers, SYSCALL_prctl, for_yama) != -ESRCH;
    if (is_taken && tell(channel, &handover, sizeof handover) &&
        hear(channel, &is_taken, sizeof is_taken) && is_taken) {
        block_signals(tid, UINT64_MAX);
        if (thread->process->launch && !handover.is_helper)
            thread->process->launch->is_explained = true;
        let_go(rank, thread, entry, time);
        /* As ever, a process does not outlive its tracer. */
        if (!tell(channel, &is_taken, sizeof is_taken) ||
            !hear(channel, &is_taken, sizeof is_taken))
            kill(tid, SIGKILL);
        close(channel);
        return HANDED_OVER;
    }
    close(channel);
    thread->process->stays_with_us = true;
    if (!handover.is_helper)
        note_kept_rank(rank, thread, time);
    return EXEC_CANCELLED;
}

/* Opening its memory needs the same permission as tracing it. */
static bool may_trace(pid_t pid)
{
    char path[PROC_PATH_SIZE];
    int memory = open(proc_path(path, pid, "mem"), O_RDONLY | O_CLOEXEC);
    if (memory >= 0)
        close(memory);
    return memory >= 0;
}

static bool take_over(const struct handover *handover)
{
    pid_t pid = handover->pid;
    if (!seize_for_tracing(pid) || ptrace(PTRACE_INTERRUPT, pid, NULL, NULL) != 0)
        return false;
    await_stop(pid);
    block_signals(pid, handover->blocked_signals);
    return registers_set(pid, &handover->registers);
}

bool handover_accept(int channel, struct handover *handover)
{
    pid_t self = getpid();
    if (!tell(channel, &self, sizeof self) || !hear(channel, handover, sizeof *handover))
        return false;
    bool is_able = may_trace(handover->pid);
    is_able = tell(channel, &is_able, sizeof is_able) && is_able &&
              hear(channel, &is_able, sizeof is_able) && take_over(handover) &&
              tell(channel, &is_able, sizeof is_able);
    close(channel);
    return is_able;
}
