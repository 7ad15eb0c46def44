/* Asynchronous requests that wait for their completions. A completion names its request only by a
 * tag that the app chose, and may have given to several. Knows nothing of rings or ptrace. */
#pragma once

#include "common/base/int_map.h"
#include "common/format/record.h"

struct queued_request { /* the owner fills in the first five */
    uint64_t tag;
    int64_t full_result;           /* its result if all goes well; UNKNOWN if that varies */
    bool is_silent;                /* no completion comes then */
    bool is_firm;                  /* the one after it runs even if it fails */
    struct queued_request *before; /* it runs only when that one has ended; or NULL */
    struct queued_request *after;
    uint64_t number, chain; /* from 1, in order; that of the first of its chain */
    struct queued_request *older, *newer, *older_namesake, *newer_namesake;
    struct namesakes *namesakes;
    int64_t result, seen_at; /* of the completion that it is paired with for now */
};

/* The request has left the queue. What cannot be known is UNKNOWN. Must leave the queue alone. */
typedef void request_settler(void *context, struct queued_request *request, int64_t result,
                             int64_t seen_at);

struct request_queue { /* all zeros but the first two is empty */
    request_settler *settle;
    void *context;
    struct int_map by_tag;
    struct queued_request *oldest, *newest;
    size_t count;
    uint64_t last_number;
};

void request_queue_add(struct request_queue *queue, struct queued_request *request);
/* Returns false if no request has that tag. */
bool request_queue_complete(struct request_queue *queue, uint64_t tag, int64_t result, int64_t now);
/* For one that was never submitted. It is not settled, but others may be. */
void request_queue_withdraw(struct request_queue *queue, struct queued_request *request);
/* Settles it now, with the little that is known. Others may be settled too. */
void request_queue_give_up(struct request_queue *queue, struct queued_request *request);
/* Gives up on all. */
void request_queue_clear(struct request_queue *queue);
