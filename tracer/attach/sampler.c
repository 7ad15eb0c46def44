#include "tracer/attach/sampler.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "tracer/attach/interruption.h"
#include "tracer/inspect/proc.h"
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

static void note_failure(struct sampler *sampler, const char *action, int cause)
{
    char *trouble = format_string("cannot %s: %s%s", action, strerror(cause),
                                  cause == EPERM || cause == EACCES
                                      ? "; a debugger may hold it, or kernel.yama.ptrace_scope is "
                                        "not 0. A job under lanltrace can always be read"
                                      : "");
    capture_note_trouble(sampler->capture, trouble);
    free(trouble);
}

static bool sample_running(struct sampler *sampler, pid_t tid)
{
    struct interruption interruption;
    if (!interruption_begin(&interruption, tid))
        return false;
    struct thread_view view = thread_view_of_registers(tid, &interruption.registers, false);
    capture_add_stopped(sampler->capture, &view);
    if (!interruption_end(&interruption))
        ARRAY_APPEND(sampler->unfinished, sampler->unfinished_count, interruption);
    return true;
}

/* Only a thread that was running an instant ago is ever stopped. Returns false if it has gone. */
static bool sample_thread(struct sampler *sampler, pid_t tid)
{
    int cause = EAGAIN;
    for (int try = 1; try <= TRIES_MAX; try++) {
        struct thread_view view;
        enum thread_activity activity = thread_view_of_blocked(tid, &view);
        if (activity == THREAD_IS_GONE)
            return false;
        if (activity == THREAD_IS_FORBIDDEN) {
            cause = errno;
            break;
        }
        if (activity == THREAD_IS_BLOCKED && capture_add_blocked(sampler->capture, &view))
            return true;
        if (activity == THREAD_IS_BLOCKED || try < LOOKS_BEFORE_STOPPING)
            continue;
        if (sample_running(sampler, tid))
            return true;
        cause = errno;
        usleep(RETRY_PAUSE_US);
    }
    note_failure(sampler, "read its stack", cause);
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
        capture_note_trouble(sampler->capture, "it has ended");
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

void sample_rank(const struct listed_process *process, uint32_t rank,
                 const struct sampling *sampling)
{
    pid_t pid = process->pid;
    char host[HOST_NAME_MAX + 1] = "";
    read_host_name(pid, host);
    struct sampler sampler = {.capture = capture_begin(pid, rank, host, sampling->parts)};
    struct process_stat now;
    if (!process_stat_read(pid, &now) || now.started_ns != process->stat.started_ns)
        capture_note_trouble(sampler.capture, "it has ended");
    else if (sampling->signal && kill(pid, sampling->signal) != 0)
        note_failure(&sampler, "signal it", errno);
    else if (sampling->parts)
        sample_threads(&sampler, pid, sampling->parts & SNAPSHOT_ALL_THREADS);
    struct snapshot *snapshot = capture_finish(sampler.capture);
    sampling->deliver(snapshot);
    snapshot_destroy(snapshot);
    interruptions_finish(sampler.unfinished, sampler.unfinished_count);
    free(sampler.unfinished);
}
