#include "tracer/threads/program.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/inspect/program_kind.h"

static struct process *first_mpi_user(const struct traced_rank *rank)
{
    struct process *first = NULL;
    FOR_EACH_PROCESS (process, rank)
        if ((!first || process->account.number < first->account.number) &&
            process_uses_mpi(process->account.pid))
            first = process;
    return first;
}

static struct process *last_child(const struct traced_rank *rank, const struct process *parent)
{
    struct process *last = NULL;
    FOR_EACH_PROCESS (process, rank)
        if (process->parent_number == parent->account.number &&
            (!last || process->account.number > last->account.number))
            last = process;
    return last;
}

struct process *rank_program(const struct traced_rank *rank)
{
    const struct thread *leader = thread_find(rank, rank->pid);
    if (!leader || rank->processes.count == 1)
        return leader ? leader->process : NULL;
    struct process *process = first_mpi_user(rank);
    if (process)
        return process;
    process = leader->process;
    for (struct process *child;
         process_is_starter(process->account.pid) && (child = last_child(rank, process));)
        process = child;
    return process;
}

bool process_stands_for_rank(const struct traced_rank *rank, const struct process *process)
{
    if (process->account.pid == rank->pid)
        return true;
    const struct process *mpi_user = first_mpi_user(rank);
    if (mpi_user)
        return process == mpi_user;
    while ((process = int_map_get(&rank->processes, process->parent_number)) &&
           process_is_starter(process->account.pid))
        if (process->account.pid == rank->pid)
            return true;
    return false;
}

static int compare_threads(const void *left, const void *right)
{
    const struct actor *a = &(*(struct thread *const *)left)->actor;
    const struct actor *b = &(*(struct thread *const *)right)->actor;
    int order = (b->tid == b->account->pid) - (a->tid == a->account->pid);
    return order ? order : a->tid - b->tid;
}

struct thread **process_threads(const struct traced_rank *rank, const struct process *process)
{
    struct thread **threads = allocate((rank->threads.count + 1) * sizeof(struct thread *));
    size_t count = 0;
    FOR_EACH_THREAD (thread, rank)
        if (process && thread->process == process && thread->state != THREAD_EXITING)
            threads[count++] = thread;
    qsort(threads, count, sizeof(struct thread *), compare_threads);
    return threads;
}
