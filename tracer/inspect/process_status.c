#include "tracer/inspect/process_status.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/format/record.h"
#include "common/launch/proc.h"

enum {
    STATUS_SIZE = 64 * 1024, /* a long list of groups comes before the fields that we need */
};

static const char *read_status(pid_t tid)
{
    static char text[STATUS_SIZE];
    char path[PROC_PATH_SIZE];
    proc_read(proc_path(path, tid, "status"), text, sizeof text);
    return text;
}

struct signal_state signal_state_read(pid_t tid)
{
    const uint64_t ignored_by_default =
        SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH);
    const char *status = read_status(tid);
    uint64_t pending = proc_field(status, "\nSigPnd:", 16) | proc_field(status, "\nShdPnd:", 16);
    uint64_t caught = proc_field(status, "\nSigCgt:", 16);
    return (struct signal_state){
        .deliverable = pending & ~proc_field(status, "\nSigBlk:", 16),
        .ignored = proc_field(status, "\nSigIgn:", 16) | (ignored_by_default & ~caught),
        .caught = caught,
    };
}

enum signal_effect signal_state_effect(const struct signal_state *state, int signal)
{
    if (state->caught & SIGNAL_BIT(signal))
        return SIGNAL_RUNS_HANDLER;
    if (state->ignored & SIGNAL_BIT(signal))
        return SIGNAL_IS_IGNORED;
    bool stops = signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
    return stops ? SIGNAL_STOPS : SIGNAL_KILLS;
}

uint64_t process_status_bytes(pid_t tid, const char *label)
{
    return proc_field(read_status(tid), label, 10) * 1024;
}

int64_t process_peak_bytes(pid_t tid)
{
    uint64_t bytes = process_status_bytes(tid, "\nVmHWM:");
    return bytes ? (int64_t)bytes : UNKNOWN;
}

bool program_wants_privilege(pid_t pid)
{
    char path[PROC_PATH_SIZE];
    proc_path(path, pid, "exe");
    struct stat program;
    if (stat(path, &program) != 0)
        return false;
    bool wants = ((program.st_mode & S_ISUID) && program.st_uid != geteuid()) ||
                 ((program.st_mode & S_ISGID) && program.st_gid != getegid()) ||
                 (geteuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
    struct statvfs mount;
    return wants && statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOSUID);
}

bool thread_is_off_cpu(pid_t tid)
{
    char path[PROC_PATH_SIZE], text[sizeof "running"];
    return proc_read(proc_path(path, tid, "syscall"), text, sizeof text) > 0 &&
           strcmp(text, "running") != 0;
}
