/* Puts the ranks' queues side by side: which operations have a partner, and who is missing. */
#pragma once

#include "common/base/clock.h"
#include "common/base/int_map.h"
#include "common/format/survey.h"

/* A short send, or a broadcast's root, needs no partner, and may just be caught in the act. */
#define SETTLED_NS (SECOND_NS / 2)

struct unmatched_send {
    const struct snapshot *sender;
    const struct queue_entry *channel; /* a QUEUE_SENT */
    uint64_t count;
};

/* Those who wait in one collective, by one function and with one root. */
struct meeting {
    const struct snapshot *snapshot; /* this and `entry` are the first one's */
    const struct queue_entry *entry;
    struct rank_set present, absent;
    struct rank_set left; /* those that are past it, if the rest have waited for a while since */
};

struct matching {
    const struct survey *survey;
    struct unmatched_send *sends;
    size_t send_count;
    struct meeting **meetings;
    size_t meeting_count;
    struct int_map lonely;     /* by the address of each send, receive or probe without a partner */
    struct int_map meeting_of; /* by the address of each collective */
    struct int_map members;    /* a rank_set for each group but COMM_SELF */
};

/* The survey must outlast it. */
void matching_make(struct matching *matching, const struct survey *survey);
void matching_release(struct matching *matching);

bool queues_have_overflowed(const struct snapshot *snapshot);
/* Whether it has queues, and they are all there. */
bool queues_are_known(const struct snapshot *snapshot);
/* The first entry of that kind, and of that group unless `group` is negative; or NULL. */
const struct queue_entry *queue_find(const struct snapshot *snapshot, enum queue_kind kind,
                                     int32_t group);
