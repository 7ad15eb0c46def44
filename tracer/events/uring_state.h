/* What the files behind uring.h share. */
#pragma once

#include "tracer/events/effects.h"
#include "tracer/model/request_queue.h"

struct uring {
    struct observer *observer;
    struct open_file *file; /* when ours is its only reference, the app has none */
    uint32_t id;
    bool is_polled;
    bool is_opaque; /* of a kind that we cannot read */
    struct uring_layout layout;
    uint32_t sizes_at; /* in `rings`: the kernel's own sq_entries, and then cq_entries */
    struct fd_table *slots;
    struct request_queue queue;
    /* Whose memory to look at, and to whom to charge what is missed; NULL if that has gone. */
    struct account *user;
    pid_t user_tid;
    int submitters;   /* calls in progress */
    uint32_t sq_next; /* the first submission that no call has claimed */
    uint32_t sq_head; /* as last seen */
    uint32_t cq_seen;
    /* The last before cq_seen, which the app has yet to take. They are stamped with the last return
     * from the kernel before it does, as those of libaio are. */
    struct unreaped {
        struct completion completion;
        int64_t seen_at;
    } * unreaped; /* a circle of cq_entries */
    uint32_t unreaped_count;
    int64_t last_return;
    size_t urgent_requests; /* while there are any, no completion waits so */
    int64_t unread;         /* how many the kernel has taken, less those that we have */
    int64_t missed[MISSES]; /* since the last record */
};

struct uring_request {
    struct queued_request queued;
    struct uring *uring;
    const struct account *account;
    uint32_t place;    /* in the submission queue */
    int64_t submitted; /* when */
    bool is_urgent;    /* the model must know of its end at once */
    bool has_actor;    /* otherwise it acts on no file, and only its tag matters */
    struct uring_request *next_spare;
    struct actor actor;
    struct request_role role;
};

/* A look, checked. */
struct uring_news {
    struct uring_look look;
    const struct completion *completions;
    const struct submission *submissions;
};

/* uring_setup.c */
/* Of the call that the actor is in, by its first argument; or NULL. */
struct uring *uring_of_call(const struct actor *actor, bool by_index);
/* Puts the descriptors of an array in the app's memory into the ring's slots. */
void uring_fill_slots(struct uring *uring, struct actor *actor, uint64_t first, uint64_t address,
                      uint64_t count);
void uring_close_unused(struct observer *observer);
/* Asks whether it has a position, and which. */
void uring_learn_position(struct actor *actor, struct open_file *file, int fd);

/* uring_look.c: as the recorder would copy it, for the caller to free; or absent. */
struct text uring_read_look(const struct uring *uring, pid_t tid, uint32_t submissions);

/* uring_enter.c */
void uring_look_now(struct uring *uring, pid_t tid, int64_t now);
void uring_deliver_all(struct uring *uring);
void uring_report_misses(struct uring *uring);

/* uring_request.c */
/* Adds it to the ring's queue. `before` is the request that it is linked behind, or NULL. */
struct uring_request *uring_request_begin(struct uring *uring, struct actor *submitter,
                                          const struct submission *given,
                                          struct uring_request *before);
void uring_request_withdraw(struct uring_request *request);
request_settler uring_request_settle;

/* Only at its end, since until then a request may be on its way to us. */
static inline void uring_count_unread(struct uring *uring)
{
    uring->missed[MISS_UNREAD] += uring->unread > 0 ? uring->unread : 0;
    uring->unread = 0;
}

static inline bool uring_is_readable(const struct uring *uring)
{
    return !uring->is_opaque && uring->layout.rings && uring->layout.submissions;
}
