#include "tracer/live/questions.h"

#include <signal.h>

#include "tracer/live/program.h"
#include "tracer/live/sample.h"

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

struct text question_answer(struct tracer *tracer, const struct question *question)
{
    static answerer *const answerers[QUESTION_KINDS] = {
        [QUESTION_SNAPSHOT] = answer_snapshot,
        [QUESTION_SIGNAL] = answer_signal,
    };
    return (unsigned)question->kind < QUESTION_KINDS ? answerers[question->kind](tracer, question)
                                                     : (struct text){0};
}
