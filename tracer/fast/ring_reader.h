/* Feeds rings to the observer. The app can overwrite its ring, so nothing in one is trusted. */
#pragma once

#include "tracer/events/observer.h"
#include "tracer/fast/ring_clock.h"
#include "tracer/shared/ring.h"

struct ring_reader {
    struct ring *ring;
    struct actor *actor;
    uint64_t capacity;
    unsigned idle_drains; /* set to 0 here; the rest is for whoever keeps the readers */
    size_t index;
    struct fast_thread *owner;
    uint64_t tail;
    uint64_t head, pending; /* as last seen */
    bool entered;           /* the observer has had the entry of the record at `tail` */
    bool damaged;
    uint64_t next_stamp;
    struct ring_reader *next_busy; /* during a drain */
    uint64_t plain_mounts;         /* as last told to the ring */
    uint64_t counts_taken[SYSCALL_LIMIT];
};

struct ring_feed {
    struct observer *observer;
    const struct recorder_rule *rules;
    struct ring_clock clock;
};

/* Feeds every entry and exit up to `last`, which is no later than the clock's last sample, merged
 * in order of time. Returns the stamp of the next one, or UINT64_MAX. */
uint64_t ring_readers_drain(struct ring_feed *feed, struct ring_reader **readers, size_t count,
                            uint64_t last);
/* Adds the calls that the ring has only counted to the actor's account. */
void ring_reader_take_counts(struct ring_feed *feed, struct ring_reader *reader);
/* After a drain, with the thread stopped: empties the ring. A call that was entered is the
 * caller's to end. Anything left unread marks the reader as damaged. */
void ring_reader_reset(struct ring_reader *reader);
