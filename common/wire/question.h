/* What a live tracer can be asked. The aggregator passes questions and answers on unread, so a new
 * kind is a name here and a row in tracer/live/questions.c. */
#pragma once

#include <stdint.h>

enum question_kind {
    QUESTION_SNAPSHOT, /* argument: its parts; answer: a snapshot */
    QUESTION_SIGNAL,   /* argument: a signal to send; answer: a snapshot without stacks */
    QUESTION_HALT,     /* a snapshot, after which the rank stays still for the rest of the hold */
    QUESTION_CORE,     /* argument: a thread to put first; text: the job's name; answer: why not */
    QUESTION_TELL,     /* text: lines for the user */
    QUESTION_LOCKSTEP, /* the job is about to be killed; the answer is empty */
    QUESTION_LOOK,     /* the job may be about to be killed: take a last look; the same */
    QUESTION_END,      /* end the rank; argument: for how many ms the job has hung; the same */
    QUESTION_KINDS,
};

struct question {
    enum question_kind kind;
    int64_t argument;
    const char *text; /* or NULL; only the aggregator's own questions have one */
};
