/* An address space that holds the recorder, and the threads that run in it. */
#pragma once

#include "common/base/int_map.h"
#include "tracer/fast/known_sites.h"
#include "tracer/fast/pool.h"
#include "tracer/fast/ring_reader.h"

enum {
    STUB_PAGE_SIZE = 4096
};

enum space_state {
    SPACE_NEEDS_CODE, /* these four steps take one injected call each */
    SPACE_NEEDS_FILE,
    SPACE_NEEDS_POOL,
    SPACE_NEEDS_CLOSE,
    SPACE_READY,
    SPACE_RETIRED, /* no site is or will be rewritten */
};

struct space {
    enum space_state state;
    int pool_fd; /* in the app, while it is being set up */
    struct pool *pool;
    size_t mapped_units;
    struct pool_slot *spare_ring; /* a small one, kept with its pages for the next thread */
    struct code_range *code;      /* the mappings in which calls have stopped */
    size_t code_count;
    struct int_map sites;        /* by return address */
    struct site_code *rewritten; /* every site ever, in the order of their stubs */
    size_t rewritten_count;
    uint64_t *stub_pages;
    size_t stub_page_count;
    struct fast_thread *threads;
    bool is_being_vacated;    /* its threads must give up their rings */
    int64_t forks_wait_until; /* while code waits to be put back; or forks could starve that */
};

struct fast_path {
    struct ring_feed feed;
    struct recorder_rule rules[SYSCALL_LIMIT];
    int hot_after;                /* stops */
    struct ring_reader **readers; /* those that are looked at come first */
    size_t reader_count, watched_count, large_count;
    struct string_map known_code; /* see known_sites.h */
};

struct fast_thread {
    struct fast_path *fast_path;
    struct actor *actor;
    struct space *space; /* NULL where there is no fast path */
    struct fast_thread *next, *previous;
    int stops;
    /* The ring, its hints and the table that they describe: all or none. */
    struct ring_reader *reader;
    struct pool_slot *ring_slot, *hint_slot;
    struct fd_table *files;
    uint64_t key; /* these three: see ring_pointer.h */
    bool has_key, is_listed;
    bool ringless_for_good;
    bool gave_up_register; /* the one that points at the ring is the app's now */
    int64_t vacates_until; /* while it waits to make a call again without our memory in the way */
    bool has_tried_to_vacate;
    /* Kept up by whoever follows the thread: */
    bool is_watched;   /* it will stop before it runs the app's code again */
    bool is_forking;   /* it may be copying the address space */
    bool is_sandboxed; /* it has its own seccomp filter, which would judge our calls too */
    /* For them to read and clear: */
    bool was_interrupted;
    int64_t call_end; /* of a call that the recorder has handed over only for its stack; or 0 */
};

/* Where the app has a ring or its hints. */
static inline uint64_t slot_address(const struct pool_slot *slot)
{
    return POOL_ADDRESS + slot->index * POOL_UNIT_SIZE;
}

/* Puts the thread in a new, empty space; in a copy of one; or in one that exists. */
void space_create(struct fast_thread *thread);
void space_fork(struct fast_thread *thread, const struct space *parent);
void space_join(struct fast_thread *thread, struct space *space);
/* The last to leave destroys it. */
void space_leave(struct fast_thread *thread);

/* Then nothing may be changed in it: the child might or might not get the change. */
bool space_is_being_copied(const struct space *space);
/* Keeps every other thread of the space out of the app's code until space_unpause. Returns false,
 * pausing none, if that cannot be done soon. */
bool space_pause(struct fast_thread *stopped);
void space_unpause(struct space *space);
