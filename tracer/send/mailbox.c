#include "tracer/send/mailbox.h"

#include <stdlib.h>

#include "common/base/memory.h"

struct letter {
    struct message message;
    struct letter *_Atomic next;
    char payload[];
};

void mailbox_put(struct mailbox *mailbox, const struct message *message)
{
    struct letter *letter = allocate(sizeof *letter + message->payload.size + 1);
    letter->message = *message;
    letter->message.payload.data = letter->payload;
    if (message->payload.size)
        memcpy(letter->payload, message->payload.data, message->payload.size);

    pthread_mutex_lock(&mailbox->lock);
    struct letter *_Atomic *end = &mailbox->first;
    while (*end)
        end = &(*end)->next;
    *end = letter;
    pthread_mutex_unlock(&mailbox->lock);
}

struct message *mailbox_take(struct mailbox *mailbox)
{
    /* The tracer looks after every stop. Only one thread takes, so a letter stays first. */
    struct letter *letter = mailbox->first;
    if (!letter)
        return NULL;
    pthread_mutex_lock(&mailbox->lock);
    mailbox->first = letter->next;
    pthread_mutex_unlock(&mailbox->lock);
    return &letter->message;
}

void mailbox_empty(struct mailbox *mailbox)
{
    for (struct message *message; (message = mailbox_take(mailbox));)
        free(message);
}
