/* Messages from the aggregator to the thread that follows the rank. */
#include "tracer/live/mail.h"

#include <signal.h>
#include <stdlib.h>

#include "tracer/live/hold.h"
#include "tracer/live/questions.h"
#include "tracer/send/mailbox.h"

static void on_mail_signal(int signal)
{
    (void)signal;
}

void live_begin(void)
{
    /* If it comes just before the wait, the next tick ends that. */
    sigaction(MAIL_SIGNAL, &(struct sigaction){.sa_handler = on_mail_signal}, NULL);
}

static void on_question(struct tracer *tracer, const struct message *message)
{
    struct question question = {message->values[1], message->values[2],
                                message->payload.size ? message->payload.data : NULL};
    tracer_drain(tracer);
    struct text answer = question_answer(tracer, &question);
    sender_post(tracer->sender, &(struct message){MESSAGE_ANSWER, {message->values[0]}, answer});
    free((char *)answer.data);
}

static void on_hold(struct tracer *tracer, const struct message *message)
{
    hold_set_time(&tracer->live.hold, message->values[0]);
}

void mail_handle(struct tracer *tracer)
{
    static void (*const handlers[MESSAGE_TYPES])(struct tracer *, const struct message *) = {
        [MESSAGE_QUESTION] = on_question,
        [MESSAGE_HOLD] = on_hold,
    };
    for (struct message *message; (message = sender_take_mail(tracer->sender)); free(message))
        handlers[message->type](tracer, message);
}

void live_read_mail(struct tracer *tracer)
{
    mail_handle(tracer);
    if (tracer->live.hold.is_halted)
        hold_stay(tracer);
}
