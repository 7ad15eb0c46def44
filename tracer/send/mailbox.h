/* Messages on their way from one thread to another. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "common/wire/message.h"

struct mailbox { /* all zeros is an empty one */
    pthread_mutex_t lock;
    struct letter *_Atomic first;
};

/* Copies the message. */
void mailbox_put(struct mailbox *mailbox, const struct message *message);
/* The oldest, in one block for the caller to free, with a NUL after its payload; or NULL. */
struct message *mailbox_take(struct mailbox *mailbox);
void mailbox_empty(struct mailbox *mailbox);

/* Between the thread that follows the rank and the courier. */
struct mail {
    struct mailbox down, up;
    pthread_t reader; /* of `down`; it is sent MAIL_SIGNAL for each message */
};

/* Ignored by default, so it is safe before the reader is ready. */
#define MAIL_SIGNAL SIGURG
