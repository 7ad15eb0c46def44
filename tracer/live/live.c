#include "tracer/live/live.h"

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

static void on_question(struct live *live, const struct message *message)
{
    struct question question = {message->values[1], message->values[2],
                                message->payload.size ? message->payload.data : NULL};
    recording_drain(live->recording);
    struct text answer = question_answer(live, &question);
    sender_post(live->recording->sender,
                &(struct message){MESSAGE_ANSWER, {message->values[0]}, answer});
    free((char *)answer.data);
}

void live_handle_mail(struct live *live)
{
    for (struct message *message; (message = sender_take_mail(live->recording->sender));
         free(message))
        if (message->type == MESSAGE_HOLD)
            hold_set_time(&live->hold, message->values[0]);
        else
            on_question(live, message);
}

void live_read_mail(struct live *live)
{
    live_handle_mail(live);
    if (live->hold.is_halted)
        hold_stay(live);
}
