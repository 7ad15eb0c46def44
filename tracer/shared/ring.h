/* The memory that the recorder, inside the app, shares with the tracer: one ring for each thread.
 * The recorder only appends. The tracer empties a ring while its thread is stopped. */
#pragma once

#include "tracer/shared/arch/places.h"

#define RECORDER_CODE_SIZE 0x5000
#define RECORDER_SIZE 0x7000 /* the code, then the rules */
#define RECORDER_GUARDS_OFFSET (RECORDER_CODE_SIZE - 0x200)
#define POOL_ADDRESS (RECORDER_ADDRESS + POOL_OFFSET)

/* Offsets in struct ring, for the assembler. */
#define RING_ENTRY 0
#define RING_SELF 8
#define RING_APP_STACK 16
#define RING_STACK_TOP 24
#define RING_PHASE 32
#define RING_PAUSE 36
#define RING_RESULT 40

#define PHASE_OUTSIDE 0
#define PHASE_CALLING 1
#define PHASE_RETURNED 2

#ifndef __ASSEMBLER__

#include "tracer/shared/mapping_watch.h"
#include "tracer/shared/sample_meter.h"
#include "tracer/shared/uring.h"

enum recorder_action {
    ACTION_STOP,
    ACTION_COUNT,
    ACTION_RECORD,
};

/* A row of the syscall table, digested for the recorder. */
struct recorder_rule {
    uint8_t action : 4;
    uint8_t is_sampled : 4; /* it may be chosen for its stack */
    uint8_t role;
    uint8_t fd_mask;     /* bit i: argument i is a descriptor */
    uint8_t memory_mask; /* bit i: what argument i points at is copied */
    uint8_t plain_hints; /* bit h: with hint h, a call that moves all it asks is done with */
    int8_t position_index;
    uint8_t arguments[CALL_ARGUMENTS];
    uint16_t traits;
    uint16_t room; /* the largest record that it can need, but for requests and data */
};

/* Memory that the tracer must see a call change. A list of them ends with zeros. */
struct guarded_range {
    uint64_t start, end;
};

/* Followed by a part for each bit of memory_mask: a uint64_t size and that many bytes, padded to 8.
 * First comes the request, then what the arguments point at, and then the outcome. Those two are as
 * struct raw_call has them. */
struct ring_record {
    uint32_t size;
    uint16_t number;
    uint16_t memory_mask;
    uint64_t start, end; /* in the ring's clock */
    int64_t result;
    int64_t position_before, position_after;
    uint64_t arguments[CALL_ARGUMENTS];
};

enum {
    RING_STACK_WORDS = 160,
    RING_DIRECTORIES = 256,
    RING_READABLE_PAGES = 32,
    OUTCOME_BIT = 1 << CALL_ARGUMENTS,
    REQUEST_BIT = 2 * OUTCOME_BIT,
    GUARDS_MAX = (RECORDER_CODE_SIZE - RECORDER_GUARDS_OFFSET) / sizeof(struct guarded_range),
    /* In units of the pool. */
    SMALL_RING_UNITS = 1,
    LARGE_RING_UNITS = 0x40000 / POOL_UNIT_SIZE,
};

struct ring {
    uint64_t entry; /* where stubs jump: the recorder, or straight back to make the call stop */
    uint64_t self;  /* these are addresses in the app */
    uint64_t app_stack;
    uint64_t stack_top;
    uint32_t phase;
    uint32_t pause; /* the tracer is changing code: neither enter a call nor leave the recorder */
    int64_t result;
    uint64_t head;    /* bytes of finished records */
    uint64_t pending; /* head + 1 while the record at head is a call in progress */
    uint64_t limit;   /* for records; 0 while the tracer does not look at this ring */
    uint64_t hints;
    uint64_t counted_start; /* of a fragile call that is only counted */
    uint64_t discarded;
    /* These are of the call in progress. */
    uint8_t hint, second_hint; /* of the descriptors whose own positions it uses */
    bool is_plain;             /* it has one of its rule's plain hints */
    bool is_counted;
    bool has_read_pointers;
    bool uses_cycles;
    bool is_set_apart; /* its file is known not to be the app's */
    uint32_t handle_flags;
    struct sample_meter meter;
    uint64_t sampled_end;  /* of a call that is handed to the tracer only for its stack; or 0 */
    uint64_t plain_mounts; /* the mount_bits of those on which a handle says all that matters */
    struct {
        uint64_t fd, head, end; /* the last transfer of HINT_ASK_AROUND, and the ring after it */
    } last_asked;
    uint32_t uring_seen; /* the view's cq_seen, during a call */
    struct uring_view urings[URING_VIEWS];
    struct mapping_watch watch;
    uint64_t readable_pages[RING_READABLE_PAGES];
    struct ring_directory {
        uint16_t hash, plain_opens;
    } directories[RING_DIRECTORIES];
    _Alignas(16) uint64_t stack[RING_STACK_WORDS];
    uint64_t counts[SYSCALL_LIMIT];
    char records[];
};

enum {
    RING_CAPACITY_MAX = LARGE_RING_UNITS * POOL_UNIT_SIZE - sizeof(struct ring)
};

_Static_assert(offsetof(struct ring, self) == RING_SELF &&
                   offsetof(struct ring, app_stack) == RING_APP_STACK &&
                   offsetof(struct ring, stack_top) == RING_STACK_TOP &&
                   offsetof(struct ring, phase) == RING_PHASE &&
                   offsetof(struct ring, pause) == RING_PAUSE &&
                   offsetof(struct ring, result) == RING_RESULT,
               "the assembler's offsets");
_Static_assert(sizeof(struct recorder_rule) * SYSCALL_LIMIT <= RECORDER_SIZE - RECORDER_CODE_SIZE,
               "the rules fit");

#endif
