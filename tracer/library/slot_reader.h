/* Turns a thread's slot into records. The app can overwrite a slot, so none is trusted. */
#pragma once

#include "tracer/library/call_sites.h"

struct slot_site {
    const struct call_site *site;
    uint64_t count, bytes, unsized, ticks; /* reported so far */
};

struct slot_reader {
    struct library_thread *thread;
    struct pool_slot *memory;
    struct slot *slot;
    uint64_t tail, head;
    bool is_damaged;
    struct slot_site *sites; /* in the order of the slot's own */
    size_t site_count;
    struct logged_call *calls[DEPTH_LIMIT]; /* the open ones, then spare ones */
    uint32_t depth;
    uint64_t progress; /* the slot's, when it was last asked */
    int64_t logged;    /* calls since the last report */
};

/* Returns NULL if there is no room. */
struct slot_reader *slot_reader_create(struct library_thread *thread);
/* Its open calls never return. Accepts NULL. */
void slot_reader_destroy(struct slot_reader *reader);

/* Returns false if the slot has no room for it. */
bool slot_reader_add_site(struct slot_reader *reader, const struct call_site *site,
                          struct site row);
/* For all threads of the address space: other code has taken these addresses. */
void slot_readers_forget_code(const struct library_thread *thread, struct address_range code);

/* Whether any open call is MPI's. Accepts NULL. */
bool slot_reader_is_in_mpi(const struct slot_reader *reader);

/* Looks at how far the thread has got. */
void slot_reader_refresh(struct slot_reader *reader);

/* Of the next event that it has seen, or UINT64_MAX. */
static inline uint64_t slot_reader_next_stamp(const struct slot_reader *reader)
{
    return reader->tail == reader->head ? UINT64_MAX
                                        : reader->slot->events[reader->tail % EVENT_CAPACITY].stamp;
}

/* Takes the events up to that stamp. */
void slot_reader_feed(struct slot_reader *reader, uint64_t last);
void slot_reader_report_counts(struct slot_reader *reader);
