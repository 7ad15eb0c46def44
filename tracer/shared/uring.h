/* An io_uring of the app, and what both engines copy out of it. They never write to it. */
#pragma once

#include "filters/uring_operation.h"

enum { /* the kernel's; its header may be older than the kernel that runs */
    SUBMISSION_USES_SLOT = 1,
    SUBMISSION_LINKS = 4,
    SUBMISSION_LINKS_FIRMLY = 8,
    SUBMISSION_IS_SILENT = 64, /* no completion comes if all goes well */
    COMPLETION_IS_NOT_LAST = 2,
    ENTER_BY_INDEX = 16,
};

#define REGISTER_BY_INDEX (1U << 31)

/* An io_uring_sqe. */
struct submission {
    uint8_t code, flags;
    uint16_t priority;
    int32_t fd;
    uint64_t offset, address;
    uint32_t length, own_flags;
    uint64_t tag;
    uint32_t unused, slot;
    uint64_t third_address;
    int64_t vector_size; /* ours, in place of padding: the sum of its pieces, or UNKNOWN */
};

/* An io_uring_cqe. */
struct completion {
    uint64_t tag;
    int32_t result;
    uint32_t flags;
};

/* Where its parts are. Sizes are powers of two. */
struct uring_layout {
    uint64_t rings, submissions;                              /* addresses in the app */
    uint32_t sq_head, sq_tail, cq_head, cq_tail, completions; /* offsets in `rings` */
    uint32_t sq_array;                                        /* the same; 0 if there is none */
    uint32_t sq_entries, cq_entries;
    uint16_t submission_size, completion_size;
};

/* What a thread's recorder knows of one. */
struct uring_view {
    uint64_t key; /* 0 if it is not in use */
    uint32_t id;
    uint32_t cq_seen;
    struct uring_layout layout;
    bool is_polled; /* then only its counter of submissions tells anything */
};

/* Followed by its completions, and then its submissions. Indexes are the kernel's, which wrap. */
struct uring_look {
    uint32_t id, sq_head, cq_head, cq_first;
    uint32_t cq_count, sq_count;
};

enum {
    URING_VIEWS = 4,
};

/* From the arguments of io_uring_enter. */
static inline uint64_t uring_key(const uint64_t *arguments)
{
    return (uint32_t)arguments[0] | (uint64_t)(arguments[3] & ENTER_BY_INDEX ? 2 : 1) << 32;
}

static inline bool uring_code_is(uint8_t code, enum uring_handling handling)
{
    return code < URING_CODES && uring_codes_of(handling) >> code & 1;
}
