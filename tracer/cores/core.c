#include "tracer/cores/core.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/cores/core_file.h"
#include "tracer/threads/pause.h"
#include "tracer/threads/program.h"

#define STOP_LIMIT_NS (2 * SECOND_NS)

/* A thread that does not stop in time is left out. */
static void gather_threads(const struct traced_rank *rank, const struct process *process,
                           const struct lead_thread *lead, pid_t first_tid,
                           struct core_request *request)
{
    if (lead) {
        first_tid = lead->thread->actor.tid;
        request->signal = lead->signal;
    }
    process_request_stop(rank, process, true);
    struct pause pause = {.deadline = monotonic_ns() + STOP_LIMIT_NS};
    struct thread **threads = process_threads(rank, process);
    for (size_t i = 0; threads[i]; i++) {
        struct core_thread thread = {.tid = threads[i]->actor.tid};
        while (!thread_is_stopped(threads[i]) && pause_wait(&pause))
            continue;
        if (!thread_app_registers(threads[i], &thread.registers))
            continue;
        if (lead && lead->thread == threads[i])
            thread.registers = lead->registers;
        ARRAY_APPEND(request->threads, request->thread_count, thread);
        if (thread.tid == first_tid) {
            request->threads[request->thread_count - 1] = request->threads[0];
            request->threads[0] = thread;
        }
    }
    free(threads);
    pause_end(&pause);
}

int core_write(const struct traced_rank *rank, const struct process *process,
               const struct lead_thread *lead, pid_t first_tid, const char *path, int64_t deadline,
               struct error *error)
{
    struct rlimit limit;
    if (prlimit(process->account.pid, RLIMIT_CORE, NULL, &limit) != 0)
        return error_set(error, SNAPSHOT_HAS_ENDED);
    if (limit.rlim_cur == 0)
        return error_set(error, "the core limit is 0 (ulimit -c)");

    struct core_request request = {
        .pid = process->account.pid, .size_limit = limit.rlim_cur, .deadline = deadline};
    library_save_interposer(rank->library);
    gather_threads(rank, process, lead, first_tid, &request);
    int result = request.thread_count ? core_file_write(path, &request, error)
                                      : error_set(error, "none of its threads would stop");
    free(request.threads);
    return result;
}
