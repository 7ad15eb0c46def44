/* New threads and processes. The parent's report and the child's first stop race. */
#include <sched.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "common/launch/proc.h"
#include "tracer/events/effects.h"
#include "tracer/follow/tracer.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/descriptors.h"

enum {
    THREAD_FLAGS = CLONE_THREAD | CLONE_VM | CLONE_FILES | CLONE_FS,
};

/* Returns true if they are in `registers`. */
static bool write_flags(pid_t tid, int number, struct registers *registers, uint64_t flags,
                        bool is_entry)
{
    uint64_t arguments[CALL_ARGUMENTS];
    registers_arguments(registers, arguments);
    if (number == SYSCALL_clone3) { /* its flags are behind a pointer */
        app_memory_write(tid, arguments[0], &flags, sizeof flags);
        return false;
    }
    arguments[0] = flags;
    (is_entry ? registers_set_call : registers_restore_call)(registers, registers_number(registers),
                                                             arguments);
    return true;
}

void birth_prepare(struct thread *parent, struct registers *registers)
{
    const struct raw_call *raw = &parent->actor.raw;
    pid_t tid = parent->actor.tid;
    struct birth *birth = &parent->birth;
    *birth = (struct birth){.is_expected = true,
                            .number = raw->number,
                            .files_version = fd_table_version(parent->actor.files)};
    if (raw->number == SYSCALL_clone)
        birth->flags = raw->arguments[0];
    else if (raw->number == SYSCALL_vfork)
        birth->flags = CLONE_VM | CLONE_VFORK;
    else if (raw->number == SYSCALL_clone3)
        app_memory_read(tid, raw->arguments[0], &birth->flags, sizeof birth->flags);
    parent->fast.is_forking = !(birth->flags & CLONE_VM);
    /* Without a tracer, every call that the filter stops would fail in the child. */
    if ((birth->flags & CLONE_UNTRACED) &&
        write_flags(tid, raw->number, registers, birth->flags & ~CLONE_UNTRACED, true))
        registers_set(tid, registers);
}

static bool restore_flags(pid_t tid, const struct birth *birth, struct registers *registers)
{
    return (birth->flags & CLONE_UNTRACED) &&
           write_flags(tid, birth->number, registers, birth->flags, false);
}

bool birth_conclude(struct thread *parent, struct registers *registers)
{
    parent->birth.is_expected = parent->fast.is_forking = false;
    return restore_flags(parent->actor.tid, &parent->birth, registers);
}

/* For a 32-bit clone, whose arguments we do not read. */
static struct birth guess_birth(const struct thread *parent, pid_t child)
{
    char path[PROC_PATH_SIZE];
    bool is_thread = access(proc_path(path, parent->actor.tid, "task/%d", child), F_OK) == 0;
    return (struct birth){.flags = is_thread ? THREAD_FLAGS : 0, .files_version = UINT64_MAX};
}

static enum inheritance ask_kernel(const void *context, int fd)
{
    const pid_t *parent_and_child = context;
    return descriptor_inheritance(parent_and_child[0], parent_and_child[1], fd);
}

static void inherit(struct tracer *tracer, struct thread *child, struct thread *parent)
{
    uint64_t flags = child->born_of.flags;
    if (flags & CLONE_THREAD) {
        child->process = parent->process;
        child->process->thread_count++;
        child->actor.account = parent->actor.account;
    } else {
        thread_found_process(&tracer->rank, child, parent->process, tracer->recording.now);
    }
    const struct actor *from = &parent->actor;
    if (!(flags & CLONE_VM))
        mapped_files_inherit(tracer->rank.observer, child->actor.account, from->account);
    child->actor.files =
        flags & CLONE_FILES
            ? fd_table_share(from->files)
            : fd_table_fork(
                  from->files, child->born_of.files_version,
                  &(struct fork_witness){ask_kernel, (pid_t[]){from->tid, child->actor.tid}});
    child->actor.directory =
        flags & CLONE_FS ? working_directory_share(from->directory)
                         : working_directory_create(from->directory->file, from->directory->view);
    if (flags & CLONE_NEWNS)
        actor_change_view(tracer->rank.observer, &child->actor);
    if (!(flags & CLONE_FILES))
        tracer->rank.observer->hints_are_stale |=
            fd_table_version(from->files) != child->born_of.files_version;
    fast_thread_inherit(&child->fast, &parent->fast, flags & CLONE_VM);
    library_thread_inherit(&child->library, &parent->library, flags & CLONE_VM);
}

static void claim(struct tracer *tracer, struct thread *parent, pid_t tid)
{
    struct thread *child = thread_find(&tracer->rank, tid);
    /* One that was killed at birth may have been reaped already. */
    if (!child && stop_peek(tid, false).kind != STOP_NO_THREADS)
        child = thread_create(&tracer->rank, tid);
    if (child && child->state == THREAD_UNCLAIMED) {
        child->born_of = parent->birth.is_expected ? parent->birth : guess_birth(parent, tid);
        inherit(tracer, child, parent);
        child->state = THREAD_NEW;
        stop_finder_expect(&tracer->finder, tid);
        if (child->first_stop.kind != STOP_NONE)
            on_first_stop(tracer, child, &child->first_stop);
    }
    parent->fast.is_forking = false;
}

void on_birth(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    unsigned long tid;
    if (ptrace(PTRACE_GETEVENTMSG, stop->tid, NULL, &tid) != 0)
        return;
    claim(tracer, thread, (pid_t)tid);
    /* Its exit would tell us nothing more. */
    if (thread->birth.is_expected && !thread->actor.call.is_open &&
        !(thread->birth.flags & (CLONE_UNTRACED | CLONE_VFORK))) {
        thread->birth.is_expected = false;
        call_finish(tracer, thread, (int64_t)tid);
    }
    thread_resume(tracer, thread, 0);
}

void birth_claim_for_dying(struct tracer *tracer, struct thread *parent)
{
    /* It has left the clone by now, so its result is the child's id. */
    struct registers registers;
    if (parent->birth.is_expected && registers_get(parent->actor.tid, &registers) &&
        registers_result(&registers) > 0)
        claim(tracer, parent, (pid_t)registers_result(&registers));
    parent->fast.is_forking = false;
}

void birth_adopt_orphans(struct tracer *tracer)
{
    struct thread *orphan = NULL;
    FOR_EACH_THREAD (thread, &tracer->rank) {
        if (thread->state == THREAD_UNCLAIMED)
            orphan = thread;
        else if (thread->birth.is_expected ||
                 (thread->process && thread->process->ran_foreign_code))
            return; /* its parent may yet speak */
    }
    if (!orphan)
        return;
    /* Its code may hold rewritten sites that we know nothing of, so it must not keep a ring. */
    struct registers registers;
    if (registers_get(orphan->actor.tid, &registers) && tracer->rank.observer->policy->fast_path) {
        recorder_set_ring(&registers, 0);
        registers_set(orphan->actor.tid, &registers);
    }
    thread_adopt(&tracer->rank, orphan, tracer->recording.now);
    on_first_stop(tracer, orphan, &orphan->first_stop);
}

void on_first_stop(struct tracer *tracer, struct thread *thread, const struct stop *stop)
{
    struct registers registers;
    if (registers_get(stop->tid, &registers)) {
        /* It has inherited its parent's pointer to a ring. */
        fast_thread_keep_ring(&thread->fast, &registers);
        restore_flags(stop->tid, &thread->born_of, &registers);
        registers_set(stop->tid, &registers);
    }
    library_thread_start(&thread->library);
    io_sampler_greet(tracer->sampler, thread);
    thread->state = THREAD_RUNNING;
    if (stop->kind == STOP_JOB_CONTROL)
        ptrace(PTRACE_LISTEN, stop->tid, NULL, NULL);
    else
        thread_resume(tracer, thread, 0);
}
