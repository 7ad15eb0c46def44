#include "tracer/attach/sampler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/launch/proc.h"
#include "tracer/attach/interruption.h"
#include "tracer/stacks/capture.h"

enum {
    LOOKS_BEFORE_STOPPING = 3,
    /* Another sampler may hold a thread for a moment. */
    TRIES_MAX = 200,
    RETRY_PAUSE_US = 5000,
};

struct sampler {
    struct capture *capture;
    size_t unfinished_count;
    struct interruption *unfinished;
};

static void note_failure(struct sampler *sampler, int cause)
{
    char *trouble = format_string("cannot read its stack: %s%s", strerror(cause),
                                  cause == EPERM || cause == EACCES
                                      ? "; a debugger may hold it, or kernel.yama.ptrace_scope is "
                                        "not 0. A job under lanltrace can always be read"
                                      : "");
    capture_note_trouble(sampler->capture, trouble);
    free(trouble);
}

static bool sample_stopped(struct sampler *sampler, pid_t tid)
{
    struct interruption interruption;
    if (!interruption_begin(&interruption, tid))
        return false;
    struct thread_view view = thread_view_of_registers(tid, &interruption.registers,
                                                       interruption_found_waiting(&interruption));
    capture_add_stopped(sampler->capture, &view);
    if (!interruption_end(&interruption))
        ARRAY_APPEND(sampler->unfinished, sampler->unfinished_count, interruption);
    return true;
}

/* A thread is stopped only if it was running an instant ago, or if its wait takes no harm and /proc
 * does not tell enough. Returns false if it has gone. */
static bool sample_thread(struct sampler *sampler, pid_t tid)
{
    int cause = 0;
    for (int try = 1; try <= TRIES_MAX; try++) {
        struct thread_view view = {0};
        enum thread_activity activity = thread_view_of_blocked(tid, &view);
        if (activity == THREAD_IS_GONE)
            return false;
        if (activity == THREAD_IS_FORBIDDEN) {
            cause = errno;
            break;
        }
        bool is_blocked = activity == THREAD_IS_BLOCKED;
        view.may_be_stopped = is_blocked && !cause && thread_view_wait_resumes(&view);
        if (is_blocked && capture_add_blocked(sampler->capture, &view))
            return true;
        if (is_blocked ? !view.may_be_stopped : try < LOOKS_BEFORE_STOPPING)
            continue;
        if (sample_stopped(sampler, tid))
            return true;
        cause = errno;
        usleep(RETRY_PAUSE_US);
    }
    note_failure(sampler, cause ? cause : EAGAIN);
    return true;
}

/* The main thread comes first. If it has exited, the next one stands for the rank. */
static void sample_threads(struct sampler *sampler, pid_t pid, bool all)
{
    char path[PROC_PATH_SIZE];
    DIR *tasks = opendir(proc_path(path, pid, "task"));
    bool found = false;
    for (const struct dirent *entry; tasks && (all || !found) && (entry = readdir(tasks));)
        if (entry->d_name[0] != '.')
            found |= sample_thread(sampler, (pid_t)strtol(entry->d_name, NULL, 10));
    if (tasks)
        closedir(tasks);
    if (!found)
        capture_note_trouble(sampler->capture, SNAPSHOT_HAS_ENDED);
}

/* The name that the rank itself would give, where we may ask for that. */
static void read_host_name(pid_t pid, char host[HOST_NAME_MAX + 1])
{
    char path[PROC_PATH_SIZE];
    int names = open(proc_path(path, pid, "ns/uts"), O_RDONLY | O_CLOEXEC);
    if (names >= 0) {
        setns(names, CLONE_NEWUTS);
        close(names);
    }
    gethostname(host, HOST_NAME_MAX);
}

static bool still_runs(const struct listed_process *process)
{
    struct process_stat now;
    return process_stat_read(process->pid, &now) && now.started_ns == process->stat.started_ns &&
           (now.state != 'Z' || now.threads > 1);
}

struct snapshot *signal_rank(const struct listed_process *process, uint32_t rank, int signal)
{
    struct snapshot *snapshot = allocate(sizeof *snapshot);
    *snapshot = (struct snapshot){.rank = rank,
                                  .pid = process->pid,
                                  .host = copy_string(""),
                                  .program = copy_string(process->stat.name)};
    if (!still_runs(process))
        snapshot->trouble = copy_string(SNAPSHOT_HAS_ENDED);
    else if (kill(process->pid, signal) != 0)
        snapshot->trouble = errno == ESRCH ? copy_string(SNAPSHOT_HAS_ENDED)
                                           : format_string("cannot signal it: %m");
    return snapshot;
}

void sample_rank(const struct listed_process *process, uint32_t rank, unsigned parts,
                 void (*deliver)(const struct snapshot *snapshot))
{
    pid_t pid = process->pid;
    char host[HOST_NAME_MAX + 1] = "";
    read_host_name(pid, host);
    struct sampler sampler = {.capture = capture_begin(pid, rank, host, parts)};
    if (!still_runs(process))
        capture_note_trouble(sampler.capture, SNAPSHOT_HAS_ENDED);
    else if (parts & SNAPSHOT_STACK)
        sample_threads(&sampler, pid, parts & SNAPSHOT_ALL_THREADS);
    struct snapshot *snapshot = capture_finish(sampler.capture);
    deliver(snapshot);
    snapshot_destroy(snapshot);
    interruptions_finish(sampler.unfinished, sampler.unfinished_count);
    free(sampler.unfinished);
}
