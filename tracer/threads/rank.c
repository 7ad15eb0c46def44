#include "tracer/threads/rank.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/launch/proc.h"
#include "common/launch/process_stat.h"
#include "tracer/events/effects.h"
#include "tracer/inspect/descriptors.h"
#include "tracer/threads/launches.h"

struct thread *thread_find(const struct traced_rank *rank, pid_t tid)
{
    return int_map_get(&rank->threads, tid);
}

struct thread *thread_create(struct traced_rank *rank, pid_t tid)
{
    struct thread *thread = allocate(sizeof *thread);
    thread->actor.tid = tid;
    thread->fast.fast_path = rank->fast_path;
    thread->fast.actor = &thread->actor;
    thread->fast.is_watched = true;
    thread->library = (struct library_thread){.library = rank->library, .actor = &thread->actor};
    int_map_put(&rank->threads, tid, thread);
    return thread;
}

void thread_destroy(struct traced_rank *rank, struct thread *thread)
{
    struct actor *actor = &thread->actor;
    fast_thread_end(&thread->fast);
    if (actor->call.is_open)
        observer_abandon(rank->observer, actor);
    library_thread_end(&thread->library);
    raw_call_release_copies(&actor->raw);
    if (thread->process)
        thread->process->thread_count--;
    int_map_remove(&rank->threads, actor->tid);
    fd_table_release(actor->files);
    fd_table_release(actor->registered_rings);
    working_directory_release(actor->directory);
    buffer_release(&actor->call.path);
    buffer_release(&actor->call.new_path);
    free(thread->reentry.held);
    free(thread);
}

void thread_change_id(struct traced_rank *rank, struct thread *thread, pid_t tid)
{
    int_map_remove(&rank->threads, thread->actor.tid);
    int_map_put(&rank->threads, thread->actor.tid = tid, thread);
}

void thread_found_process(struct traced_rank *rank, struct thread *thread,
                          const struct process *parent, int64_t time)
{
    struct process *process = allocate(sizeof *process);
    process->account.number = ++rank->process_count;
    process->account.pid = thread->actor.tid;
    process->thread_count = 1;
    process->peak_bytes = UNKNOWN;
    process->started_at = time;
    process->is_under_mpi = parent && parent->is_under_mpi;
    int_map_put(&rank->processes, process->account.number, process);
    thread->process = process;
    thread->actor.account = &process->account;

    struct record record =
        account_record(&process->account, RECORD_PROCESS_START, thread->actor.tid, time);
    /* One whose parent died unheard is put under the rank's first process. */
    record.process_start.parent = parent ? parent->account.number : process->account.number > 1;
    process->parent_number = record.process_start.parent;
    journal_add(rank->observer->journal, &record);
    if (parent && parent->account.program)
        process->account.program = copy_string(parent->account.program);
    process->ran_foreign_code = parent && parent->ran_foreign_code;
    launch_inherit(process, parent);
}

void thread_adopt(struct traced_rank *rank, struct thread *thread, int64_t time)
{
    struct actor *actor = &thread->actor;
    thread_found_process(rank, thread, NULL, time);
    actor->files = fd_table_create();
    struct view *view = catalog_new_view(&rank->observer->catalog, actor->tid, NULL);
    actor->directory = working_directory_create(NULL, view);
    view_release(view);
    actor_relearn_directory(actor);
    if (actor->tid != rank->pid)
        return;
    struct open_file *output = descriptor_describe(actor->tid, STDOUT_FILENO);
    if (output)
        output->is_stdout = true;
    fd_table_install(actor->files, STDOUT_FILENO, output);
    open_file_release(output);
}

void process_read_storage(struct process *process, pid_t tid)
{
    char path[PROC_PATH_SIZE], text[512];
    if (proc_read(proc_path(path, tid, "io"), text, sizeof text) <= 0)
        return;
    process->knows_storage = true;
    process->storage.fetched = (int64_t)proc_field(text, "\nread_bytes:", 10);
    process->storage.sent = (int64_t)(proc_field(text, "\nwrite_bytes:", 10) -
                                      proc_field(text, "\ncancelled_write_bytes:", 10));
}

/* The kernel adds a child's bytes to those of the parent that waits for it. */
static void report_storage(struct traced_rank *rank, const struct process *process,
                           const struct process_stat *stat)
{
    struct process *parent = int_map_get(&rank->processes, process->parent_number);
    if (parent) {
        parent->storage_of_children.fetched += process->storage.fetched;
        parent->storage_of_children.sent += process->storage.sent;
    }
    struct record record =
        account_record(&process->account, RECORD_STORAGE, process->account.pid, 0);
    record.storage.major_faults = (int64_t)stat->major_faults;
    record.storage.bytes_fetched = process->storage.fetched - process->storage_of_children.fetched;
    record.storage.bytes_sent = process->storage.sent - process->storage_of_children.sent;
    journal_add(rank->observer->journal, &record);
}

void process_end(struct traced_rank *rank, struct process *process, int64_t wait_status,
                 int64_t time)
{
    struct account *account = &process->account;
    if (account->has_progressed)
        rank->ended_progress |= process->is_under_mpi ? PROGRESS_OF_MPI : PROGRESS_OF_OTHERS;
    observer_forget_memory(rank->observer, account);
    launch_leave(rank, process, time);
    observer_report_loss(rank->observer);
    account_report(account, rank->observer->journal, time);
    struct process_stat stat;
    bool is_known = process_stat_read(account->pid, &stat);
    if (is_known && process->knows_storage)
        report_storage(rank, process, &stat);
    struct record record = account_record(account, RECORD_PROCESS_END, account->pid, time);
    record.process_end.wait_status = wait_status;
    record.process_end.peak_bytes = process->peak_bytes;
    record.process_end.user_ns = is_known ? (int64_t)stat.user_ns : UNKNOWN;
    record.process_end.system_ns = is_known ? (int64_t)stat.system_ns : UNKNOWN;
    journal_add(rank->observer->journal, &record);
    int_map_remove(&rank->processes, account->number);
    account_release(account);
    free(process);
}
