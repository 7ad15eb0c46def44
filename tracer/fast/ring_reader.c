#include "tracer/fast/ring_reader.h"

#include <limits.h>

#include "tracer/events/plain_transfer.h"
#include "tracer/fast/recorder_rules.h"

#define LOAD(shared) __atomic_load_n(&(shared), __ATOMIC_ACQUIRE)
#define NEVER UINT64_MAX

enum {
    REPEATS_MAX = 512
};

static const struct ring_record *record_at_tail(const struct ring_reader *reader)
{
    return (const struct ring_record *)(reader->ring->records + reader->tail);
}

static void find_next_stamp(struct ring_reader *reader)
{
    bool finished = reader->tail < reader->head;
    reader->next_stamp = NEVER;
    if (reader->damaged || reader->tail + sizeof(struct ring_record) > reader->capacity)
        return;
    if (reader->entered && finished)
        reader->next_stamp = record_at_tail(reader)->end;
    else if (!reader->entered && (finished || reader->pending == reader->tail + 1))
        reader->next_stamp = record_at_tail(reader)->start;
}

/* In this order, a call that has begun shows in one of the two, however far its thread goes on. */
static void refresh(struct ring_reader *reader)
{
    reader->pending = LOAD(reader->ring->pending);
    reader->head = LOAD(reader->ring->head);
    reader->damaged |= reader->head < reader->tail || reader->head > reader->capacity;
    find_next_stamp(reader);
}

/* The size of the finished record at the tail, or 0 if it is impossible. */
static uint32_t checked_size(const struct ring_reader *reader)
{
    uint32_t size = LOAD(record_at_tail(reader)->size);
    bool fits = size >= sizeof(struct ring_record) && size <= reader->head - reader->tail;
    return fits && size % sizeof(uint64_t) == 0 ? size : 0;
}

static bool has_size_for(enum argument_type type, size_t size)
{
    return type == ARG_OFFSET_POINTER || type == ARG_OPEN_HOW ? size == recorder_copy_size(type)
                                                              : size <= PATH_MAX;
}

/* Takes the part at *at from the record at the tail, which has at most `end` bytes. */
static bool take_part(const struct ring_reader *reader, uint64_t *at, uint64_t end,
                      struct text *part)
{
    const uint64_t *stored = (const uint64_t *)((const char *)record_at_tail(reader) + *at);
    *at += sizeof *stored;
    uint64_t size = *at <= end ? LOAD(*stored) : NEVER;
    if (size > end || *at + size > end)
        return false;
    *part = (struct text){(const char *)(stored + 1), size};
    *at += (size + 7) & ~UINT64_C(7);
    return true;
}

/* Points the call's memory into the finished record. */
static bool find_memory(const struct ring_reader *reader, const struct recorder_rule *rule,
                        struct raw_call *raw)
{
    unsigned parts = LOAD(record_at_tail(reader)->memory_mask);
    uint64_t end = checked_size(reader), at = sizeof(struct ring_record);
    struct text part;
    if (parts & REQUEST_BIT && !take_part(reader, &at, end, &part))
        return false;
    for (unsigned mask = parts & rule->memory_mask; mask; mask &= mask - 1) {
        int index = __builtin_ctz(mask);
        if (!take_part(reader, &at, end, &part) || !has_size_for(rule->arguments[index], part.size))
            return false;
        if (!(raw->copied & 1U << index))
            raw->memory[index] = part;
    }
    return !(parts & OUTCOME_BIT) || take_part(reader, &at, end, &raw->outcome);
}

/* The recorder copies only after the call, so for one in progress read the app's own memory. It
 * stays as it is until the call ends; if the call has ended meanwhile, the record serves. */
static void copy_live_inputs(struct ring_reader *reader)
{
    raw_call_copy_inputs(&reader->actor->raw, reader->actor->tid);
    __atomic_thread_fence(__ATOMIC_ACQUIRE); /* the head must be read after that memory */
    refresh(reader);
    if (reader->tail < reader->head) {
        raw_call_release_copies(&reader->actor->raw);
        memset(reader->actor->raw.memory, 0, sizeof reader->actor->raw.memory);
    }
}

static bool feed_entry(struct ring_feed *feed, struct ring_reader *reader)
{
    const struct ring_record *record = record_at_tail(reader);
    struct actor *actor = reader->actor;
    unsigned number = LOAD(record->number);
    if (number >= SYSCALL_LIMIT || feed->rules[number].action != ACTION_RECORD ||
        actor->call.is_open)
        return false;
    const struct recorder_rule *rule = &feed->rules[number];
    struct raw_call *raw = &actor->raw;
    raw->number = (int)number;
    raw->stopped = false;
    raw->start = ring_clock_convert(&feed->clock, reader->next_stamp);
    raw->positions = (struct asked_positions){record->position_before, UNKNOWN};
    memcpy(raw->arguments, record->arguments, sizeof raw->arguments);
    raw->request = raw->outcome = (struct text){0};
    if (record->memory_mask & REQUEST_BIT &&
        !take_part(reader, &(uint64_t){sizeof *record}, reader->capacity - reader->tail,
                   &raw->request))
        return false;
    if (rule->memory_mask) {
#pragma GCC unroll 6 /* a memset would be a slow `rep stos` */
        for (int i = 0; i < CALL_ARGUMENTS; i++)
            raw->memory[i] = (struct text){0};
        if (rule->role == ROLE_FCNTL && raw->request.size)
            raw->memory[2] = raw->request;
        else if (reader->tail == reader->head)
            copy_live_inputs(reader);
        if (reader->damaged || (reader->tail < reader->head && !find_memory(reader, rule, raw)))
            return false;
    }
    actor->account->fast_calls++;
    observer_enter(feed->observer, actor);
    reader->entered = true;
    return true;
}

static bool feed_exit(struct ring_feed *feed, struct ring_reader *reader)
{
    const struct ring_record *record = record_at_tail(reader);
    struct raw_call *raw = &reader->actor->raw;
    const struct recorder_rule *rule = &feed->rules[raw->number];
    uint32_t size = checked_size(reader);
    if (size == 0 || (size > sizeof *record && !find_memory(reader, rule, raw)))
        return false;
    raw->end = ring_clock_convert(&feed->clock, reader->next_stamp);
    raw->result = record->result;
    raw->positions.after = record->position_after;
    observer_exit(feed->observer, reader->actor);
    /* Only if it differs, to leave the line in the cache of the app's CPU. */
    uint64_t plain_mounts = catalog_plain_mounts(&feed->observer->catalog);
    if (plain_mounts != reader->plain_mounts)
        reader->ring->plain_mounts = reader->plain_mounts = plain_mounts;
    reader->entered = false;
    reader->tail += size;
    return true;
}

static bool may_be_plain(const struct ring_record *record, uint64_t until)
{
    return record->end <= until && record->start <= record->end && record->size == sizeof *record &&
           record->position_after == UNKNOWN;
}

static bool is_like(const struct ring_record *record, const struct ring_record *other)
{
    return record->number == other->number && record->result == other->result &&
           record->arguments[0] == other->arguments[0] && record->arguments[1] &&
           other->arguments[1] && record->arguments[2] == other->arguments[2];
}

/* Feeds the transfers at the tail that repeat the one before it, at an even stride. */
static void feed_repeats(struct ring_feed *feed, struct ring_reader *reader, uint64_t until,
                         int position_index)
{
    const struct ring_record *next = record_at_tail(reader);
    const struct ring_record *first = next - 1;
    const struct ring_clock clock = feed->clock;
    size_t limit = (reader->head - reader->tail) / sizeof *next;
    /* For a call without a position, any argument that stays the same will do. */
    int moving = position_index < 0 ? 0 : position_index;
    uint64_t stride = limit ? next->arguments[moving] - first->arguments[moving] : 0;
    struct call_time times[REPEATS_MAX];
    size_t count = 0;
    for (; count < limit && count < REPEATS_MAX && is_like(next, first) &&
           may_be_plain(next, until) &&
           next->arguments[moving] - next[-1].arguments[moving] == stride &&
           (int64_t)next->arguments[moving] >= 0;
         next++) {
        int64_t start = ring_clock_convert(&clock, next->start);
        times[count++] = (struct call_time){start, ring_clock_convert(&clock, next->end) - start};
    }
    if (count == 0 ||
        !plain_transfer_repeat(feed->observer, reader->actor, (int64_t)stride, times, count))
        return;
    reader->actor->account->fast_calls += (int64_t)count;
    reader->tail += count * sizeof *next;
}

/* Feeds whole reads and writes that end by `until`, for as long as they are plain. */
static void feed_plain_transfers(struct ring_feed *feed, struct ring_reader *reader, uint64_t until)
{
    while (reader->tail + sizeof(struct ring_record) <= reader->head) {
        const struct ring_record *record = record_at_tail(reader);
        unsigned number = LOAD(record->number);
        if (number >= SYSCALL_LIMIT || !may_be_plain(record, until))
            return;
        struct finished_call call = {.number = (int)number,
                                     .arguments = record->arguments,
                                     .start = ring_clock_convert(&feed->clock, record->start),
                                     .end = ring_clock_convert(&feed->clock, record->end),
                                     .result = record->result};
        if (!plain_transfer_log(feed->observer, reader->actor, &call))
            return;
        reader->actor->account->fast_calls++;
        reader->tail += sizeof *record;
        feed_repeats(feed, reader, until, feed->rules[number].position_index);
    }
}

static uint64_t merge(struct ring_feed *feed, struct ring_reader *busy, uint64_t last)
{
    for (;;) {
        struct ring_reader *first = NULL;
        uint64_t until = last;
        for (struct ring_reader *reader = busy; reader; reader = reader->next_busy) {
            struct ring_reader *later = reader;
            if (!first || later->next_stamp < first->next_stamp) {
                later = first;
                first = reader;
            }
            if (later && later->next_stamp < until)
                until = later->next_stamp;
        }
        if (!first || first->next_stamp > until)
            return first ? first->next_stamp : NEVER;
        while (first->next_stamp <= until) {
            if (!(first->entered ? feed_exit(feed, first) : feed_entry(feed, first)))
                first->damaged = true;
            else if (!first->entered)
                feed_plain_transfers(feed, first, until);
            find_next_stamp(first);
        }
    }
}

uint64_t ring_readers_drain(struct ring_feed *feed, struct ring_reader **readers, size_t count,
                            uint64_t last)
{
    /* Heads are read after the clock, so a call that led to one we feed cannot be missed. */
    struct ring_reader *busy = NULL;
    for (size_t i = 0; i < count; i++) {
        refresh(readers[i]);
        if (readers[i]->next_stamp != NEVER) {
            readers[i]->idle_drains = 0;
            readers[i]->next_busy = busy;
            busy = readers[i];
        }
    }
    return merge(feed, busy, last);
}

void ring_reader_take_counts(struct ring_feed *feed, struct ring_reader *reader)
{
    struct account *account = reader->actor->account;
    for (int number = 0; number < SYSCALL_LIMIT && !reader->damaged; number++) {
        uint64_t count = LOAD(reader->ring->counts[number]);
        uint64_t added = count - reader->counts_taken[number];
        if (added > UINT32_MAX || (added && feed->rules[number].action != ACTION_COUNT)) {
            reader->damaged = true;
        } else if (added) {
            reader->counts_taken[number] = count;
            account->fast_calls += (int64_t)added;
            observer_count(feed->observer, account, number, (int64_t)added);
        }
    }
}

void ring_reader_reset(struct ring_reader *reader)
{
    struct ring *ring = reader->ring;
    reader->damaged |= ring->head != reader->tail;
    reader->entered = false;
    reader->tail = reader->head = reader->pending = ring->head = ring->pending = 0;
    ring->phase = PHASE_OUTSIDE;
    ring->is_counted = false;
    ring->last_asked.end = ring->sampled_end = 0;
}
