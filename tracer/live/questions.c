#include "tracer/live/questions.h"

#include <signal.h>

#include "tracer/crash/core.h"
#include "tracer/live/hold.h"
#include "tracer/live/program.h"
#include "tracer/live/telling.h"

static struct text answer_snapshot(struct tracer *tracer, const struct question *question)
{
    return sample_process(tracer, rank_program(tracer), question->argument, NULL);
}

static struct text answer_signal(struct tracer *tracer, const struct question *question)
{
    const struct process *process = rank_program(tracer);
    struct capture *capture = sample_begin(tracer, process, 0);
    if (process && kill(process->account.pid, (int)question->argument) != 0)
        capture_note_trouble(capture, "it cannot be signalled");
    return sample_finish(capture);
}

static struct text answer_halt(struct tracer *tracer, const struct question *question)
{
    struct text snapshot = answer_snapshot(tracer, question);
    struct hold *hold = &tracer->live.hold;
    hold->is_halted = hold->deadline && !hold_is_over(hold) && tracer->rank_pid;
    if (hold->is_halted)
        hold_stop_threads(tracer, rank_program(tracer), false);
    return snapshot;
}

static struct text answer_tell(struct tracer *tracer, const struct question *question)
{
    (void)tracer;
    if (question->text)
        tell_through_launcher(question->text);
    return (struct text){0};
}

static struct text answer_lockstep(struct tracer *tracer, const struct question *question)
{
    (void)question;
    lockstep_begin(tracer);
    return (struct text){0};
}

struct text question_answer(struct tracer *tracer, const struct question *question)
{
    static answerer *const answerers[QUESTION_KINDS] = {
        [QUESTION_SNAPSHOT] = answer_snapshot, [QUESTION_SIGNAL] = answer_signal,
        [QUESTION_HALT] = answer_halt,         [QUESTION_CORE] = answer_core,
        [QUESTION_TELL] = answer_tell,         [QUESTION_LOCKSTEP] = answer_lockstep,
    };
    return (unsigned)question->kind < QUESTION_KINDS ? answerers[question->kind](tracer, question)
                                                     : (struct text){0};
}
