#include "tracer/live/questions.h"

#include <signal.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/cores/core.h"
#include "tracer/live/hold.h"
#include "tracer/live/progress.h"
#include "tracer/live/sample.h"
#include "tracer/live/telling.h"
#include "tracer/threads/pause.h"
#include "tracer/threads/program.h"

/* Of the hold, for saying what became of the cores. */
#define SPARE_NS (SECOND_NS / 2)

static struct text answer_snapshot(struct live *live, const struct question *question)
{
    return sample_process(live->rank, rank_program(live->rank), question->argument, NULL);
}

static struct text answer_signal(struct live *live, const struct question *question)
{
    const struct process *process = rank_program(live->rank);
    struct capture *capture = sample_begin(live->rank, process, 0);
    if (process && kill(process->account.pid, (int)question->argument) != 0)
        capture_note_trouble(capture, "it cannot be signalled");
    return sample_finish(capture);
}

static struct text answer_halt(struct live *live, const struct question *question)
{
    struct text snapshot = answer_snapshot(live, question);
    struct hold *hold = &live->hold;
    hold->is_halted = hold->deadline && !hold_is_over(hold) && live->rank->pid;
    if (hold->is_halted && getenv("SLURM_STEP_ID"))
        look_at_rank(live, LOOK_BYSTANDER, 0);
    if (hold->is_halted)
        process_request_stop(live->rank, rank_program(live->rank), false);
    return snapshot;
}

static struct text answer_core(struct live *live, const struct question *question)
{
    const struct hold *hold = &live->hold;
    const struct process *process =
        hold->failed_process ? hold->failed_process : rank_program(live->rank);
    if (!question->text || strchr(question->text, '/') || !hold->deadline || hold_is_over(hold))
        return text_of(copy_string("it is not being held"));
    if (!process)
        return text_of(copy_string(SNAPSHOT_HAS_ENDED));
    struct error error;
    char *path = format_string("%s/" CORE_NAME_FORMAT, live->rank->run_directory, question->text,
                               live->rank->identity.rank.number, process->account.pid);
    int result = core_write(live->rank, process, hold->failed_thread, (pid_t)question->argument,
                            path, hold->deadline - SPARE_NS, &error);
    free(path);
    return text_of(result < 0 ? copy_string(error.text) : NULL);
}

static struct text answer_tell(struct live *live, const struct question *question)
{
    (void)live;
    if (question->text)
        tell_through_launcher(question->text);
    return (struct text){0};
}

static struct text answer_lockstep(struct live *live, const struct question *question)
{
    (void)question;
    if (getenv("SLURM_STEP_ID"))
        look_at_rank(live, LOOK_BYSTANDER, 0);
    lockstep_begin(live->recording);
    return (struct text){0};
}

static struct text answer_look(struct live *live, const struct question *question)
{
    (void)question;
    look_at_rank(live, LOOK_BYSTANDER, 0);
    sender_await_stored(live->recording->sender, monotonic_ns() + SECOND_NS);
    return (struct text){0};
}

static struct text answer_end(struct live *live, const struct question *question)
{
    progress_end_rank(live, question->argument);
    return (struct text){0};
}

struct text question_answer(struct live *live, const struct question *question)
{
    static struct text (*const answerers[QUESTION_KINDS])(struct live *,
                                                          const struct question *) = {
        [QUESTION_SNAPSHOT] = answer_snapshot, [QUESTION_SIGNAL] = answer_signal,
        [QUESTION_HALT] = answer_halt,         [QUESTION_CORE] = answer_core,
        [QUESTION_TELL] = answer_tell,         [QUESTION_LOCKSTEP] = answer_lockstep,
        [QUESTION_LOOK] = answer_look,         [QUESTION_END] = answer_end,
    };
    return (unsigned)question->kind < QUESTION_KINDS ? answerers[question->kind](live, question)
                                                     : (struct text){0};
}
