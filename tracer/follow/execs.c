/* A process has replaced its program. */
#include <limits.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/launch/proc.h"
#include "tracer/events/effects.h"
#include "tracer/follow/tracer.h"
#include "tracer/inspect/descriptors.h"
#include "tracer/inspect/process_status.h"
#include "tracer/threads/launches.h"

/* A thread that executes takes the leader's id, and the leader goes without a report. */
static struct thread *take_over_as_leader(struct tracer *tracer, struct thread *leader)
{
    pid_t pid = leader->actor.tid;
    unsigned long former_tid = pid;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former_tid);
    struct thread *thread = thread_find(&tracer->rank, former_tid);
    if (!thread || thread == leader)
        return leader;
    thread_destroy(&tracer->rank, leader);
    thread_change_id(&tracer->rank, thread, pid);
    return thread;
}

static void record_program(struct tracer *tracer, struct account *account)
{
    char link[PROC_PATH_SIZE];
    char path[PATH_MAX];
    char arguments[RECORD_TEXT_MAX];
    ssize_t path_size = readlink(proc_path(link, account->pid, "exe"), path, sizeof path);
    ssize_t size = proc_read(proc_path(link, account->pid, "cmdline"), arguments, sizeof arguments);
    free(account->program);
    /* An executable that the user may not read closes /proc and its memory to us. */
    account->program =
        path_size >= 0 ? copy_bytes(path, path_size) : copy_string(size > 0 ? arguments : "");

    struct record record =
        account_record(account, RECORD_PROGRAM, account->pid, tracer->recording.now);
    record.program.path = text_of(account->program);
    record.program.arguments = (struct text){arguments, size > 0 ? size : 0};
    journal_add(tracer->recording.journal, &record);
    if (path_size < 0 && size > 0)
        blind_spots_note(&tracer->rank.observer->blind_spots, account, NOTE_UNREADABLE,
                         record.program.path);
    else if (program_wants_privilege(account->pid))
        blind_spots_note(&tracer->rank.observer->blind_spots, account, NOTE_SETUID,
                         record.program.path);
}

static void drop_closed_descriptors(struct actor *actor)
{
    actor_unshare_files(actor);
    for (int fd = 0; fd < fd_table_limit(actor->files); fd++)
        if (fd_table_get(actor->files, fd) && !descriptor_is_open(actor->tid, fd))
            fd_table_install(actor->files, fd, NULL);
}

static void relearn_after_foreign_code(struct tracer *tracer, struct thread *thread)
{
    struct actor *actor = &thread->actor;
    observer_forget_files(tracer->rank.observer, actor);
    actor_change_view(tracer->rank.observer, actor);
    actor_relearn_directory(actor);
    thread->process->ran_foreign_code = false;
}

void on_exec(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    /* Newer kernels refuse requests for a thread whose id has changed until this is done. */
    stop_consume(stop);
    thread = take_over_as_leader(tracer, thread);
    tracer->rank.app_has_started = true;
    call_finish(tracer, thread, 0);
    observer_forget_memory(tracer->rank.observer, thread->actor.account);
    fd_table_release(thread->actor.registered_rings);
    thread->actor.registered_rings = NULL;
    record_program(tracer, thread->actor.account);
    launch_notice_program(&tracer->rank, thread->process);
    fast_thread_exec(&thread->fast);
    io_sampler_greet(tracer->sampler, thread);
    library_thread_exec(&thread->library, thread->fast.is_sandboxed);
    drop_closed_descriptors(&thread->actor);
    if (thread->process->ran_foreign_code)
        relearn_after_foreign_code(tracer, thread);
    thread_resume(tracer, thread, 0);
}
