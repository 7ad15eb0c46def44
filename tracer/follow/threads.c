#include <stdlib.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "tracer/follow/tracer.h"
#include "tracer/inspect/descriptors.h"

struct thread *thread_create(struct tracer *tracer, pid_t tid)
{
    struct thread *thread = allocate(sizeof *thread);
    thread->actor.tid = tid;
    thread->fast.fast_path = tracer->fast_path;
    thread->fast.actor = &thread->actor;
    thread->fast.is_watched = true;
    thread->library = (struct library_thread){.library = tracer->library, .actor = &thread->actor};
    int_map_put(&tracer->threads, tid, thread);
    return thread;
}

void thread_destroy(struct tracer *tracer, struct thread *thread)
{
    struct actor *actor = &thread->actor;
    fast_thread_end(&thread->fast);
    if (actor->call.is_open)
        observer_abandon(tracer->observer, actor);
    library_thread_end(&thread->library);
    raw_call_release_copies(&actor->raw);
    if (thread->process)
        thread->process->thread_count--;
    int_map_remove(&tracer->threads, actor->tid);
    fd_table_release(actor->files);
    working_directory_release(actor->directory);
    free(actor->call.path_buffer);
    free(thread);
}

void thread_found_process(struct tracer *tracer, struct thread *thread,
                          const struct process *parent)
{
    struct process *process = allocate(sizeof *process);
    process->account.number = ++tracer->process_count;
    process->account.pid = thread->actor.tid;
    process->thread_count = 1;
    process->peak_bytes = UNKNOWN;
    int_map_put(&tracer->processes, process->account.number, process);
    thread->process = process;
    thread->actor.account = &process->account;

    struct record record =
        account_record(&process->account, RECORD_PROCESS_START, thread->actor.tid, tracer->now);
    /* One whose parent died unheard is put under the rank's first process. */
    record.process_start.parent = parent ? parent->account.number : process->account.number > 1;
    process->parent_number = record.process_start.parent;
    journal_add(tracer->journal, &record);
    if (parent && parent->account.program)
        process->account.program = copy_string(parent->account.program);
    process->ran_foreign_code = parent && parent->ran_foreign_code;
}

void thread_adopt(struct tracer *tracer, struct thread *thread)
{
    struct actor *actor = &thread->actor;
    thread_found_process(tracer, thread, NULL);
    actor->files = fd_table_create();
    struct open_file *directory = descriptor_describe_working_directory(actor->tid);
    actor->directory = working_directory_create(directory);
    open_file_release(directory);
    if (actor->tid != tracer->rank_pid)
        return;
    struct open_file *output = descriptor_describe(actor->tid, STDOUT_FILENO);
    if (output)
        output->is_stdout = true;
    fd_table_install(actor->files, STDOUT_FILENO, output);
    open_file_release(output);
}

void thread_resume(struct tracer *tracer, struct thread *thread, int signal)
{
    enum __ptrace_request request = PTRACE_CONT;
    if (thread->state == THREAD_IN_CALL)
        request = PTRACE_SYSCALL;
    else if (thread->state == THREAD_ENTERING_HANDLER)
        request = PTRACE_SINGLESTEP;
    thread->fast.is_watched = request != PTRACE_CONT || thread->state == THREAD_EXITING;
    if (tracer->lockstep_until)
        lockstep_store(tracer);
    fast_thread_force_stop(&thread->fast,
                           thread->state == THREAD_SUSPENDED || tracer->lockstep_until);
    fast_path_refresh_hints(tracer->fast_path);
    /* This fails only if the thread has been killed, which the loop hears of next. */
    ptrace(request, thread->actor.tid, NULL, (void *)(intptr_t)signal);
}
