#include "tracer/crash/core.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/crash/core_file.h"
#include "tracer/live/hold.h"
#include "tracer/live/pause.h"
#include "tracer/live/program.h"

#define STOP_LIMIT_NS (2 * SECOND_NS)
/* Of the hold, for saying what became of the cores. */
#define SPARE_NS (SECOND_NS / 2)

/* A thread that does not stop in time is left out. */
static void gather_threads(struct tracer *tracer, const struct process *process, pid_t first_tid,
                           struct core_request *request)
{
    const struct lead_thread *lead = tracer->live.hold.failed_thread;
    if (lead) {
        first_tid = lead->thread->actor.tid;
        request->signal = lead->signal;
    }
    hold_stop_threads(tracer, process, true);
    struct pause pause = {.deadline = monotonic_ns() + STOP_LIMIT_NS};
    struct thread **threads = process_threads(tracer, process);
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

static int write_core(struct tracer *tracer, const struct question *question, struct error *error)
{
    const struct hold *hold = &tracer->live.hold;
    const struct process *process =
        hold->failed_process ? hold->failed_process : rank_program(tracer);
    struct rlimit limit;
    if (!question->text || strchr(question->text, '/') || !hold->deadline || hold_is_over(hold))
        return error_set(error, "it is not being held");
    if (!process || prlimit(process->account.pid, RLIMIT_CORE, NULL, &limit) != 0)
        return error_set(error, SNAPSHOT_HAS_ENDED);
    if (limit.rlim_cur == 0)
        return error_set(error, "the core limit is 0 (ulimit -c)");

    struct core_request request = {.pid = process->account.pid,
                                   .size_limit = limit.rlim_cur,
                                   .deadline = hold->deadline - SPARE_NS};
    library_save_interposer(tracer->library);
    gather_threads(tracer, process, (pid_t)question->argument, &request);
    char *path = format_string("%s/" CORE_NAME_FORMAT, tracer->live.options->run_directory,
                               question->text, tracer->live.identity->rank, request.pid);
    int result = request.thread_count ? core_file_write(path, &request, error)
                                      : error_set(error, "none of its threads would stop");
    free(path);
    free(request.threads);
    return result;
}

struct text answer_core(struct tracer *tracer, const struct question *question)
{
    struct error error;
    return text_of(write_core(tracer, question, &error) < 0 ? copy_string(error.text) : NULL);
}
