/* The process's communicators, requests and message counts, in hash tables of fixed size. */
#include "tracer/interposer/interposer.h"

enum {
    SPINS_BETWEEN_YIELDS = 256
};

struct table {
    void *rows;
    uint64_t row_words;
    int bits;
    uint32_t *count;
};

#define TABLE(name, bits)                                                                          \
    ((struct table){interposer_state.messages.name, sizeof *interposer_state.messages.name / 8,    \
                    bits, &name##_count})
#define GROUPS TABLE(groups, GROUP_BITS)
#define REQUESTS TABLE(requests, REQUEST_BITS)
#define CHANNELS TABLE(channels, CHANNEL_BITS)

static uint32_t groups_count, requests_count, channels_count;
static uint32_t wildcard_count; /* of the requests */
static uint64_t last_order;
static const void *lock_owner;

static inline void lock(void)
{
    const void *nobody = NULL;
    for (unsigned spins = 1; !__atomic_compare_exchange_n(&lock_owner, &nobody, &this_thread, false,
                                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
         spins++) {
        nobody = NULL;
        if (spins % SPINS_BETWEEN_YIELDS == 0)
            system_call(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
    }
}

static inline void unlock(void)
{
    __atomic_store_n(&lock_owner, NULL, __ATOMIC_RELEASE);
}

void messages_release_lock(void)
{
    if (lock_owner == &this_thread)
        unlock();
}

static inline uint64_t *row_at(struct table table, uint64_t index)
{
    return (uint64_t *)table.rows + index % (1U << table.bits) * table.row_words;
}

/* The place of the key, or the empty one where it would go. */
static inline uint64_t probe(struct table table, uint64_t key)
{
    uint64_t index = hash_bits(key, table.bits);
    while (*row_at(table, index) != key && *row_at(table, index))
        index++;
    return index;
}

static inline void *find(struct table table, uint64_t key)
{
    uint64_t *row = row_at(table, probe(table, key));
    return *row ? row : NULL;
}

/* NULL if the table is full. */
static inline void *find_or_add(struct table table, uint64_t key)
{
    uint64_t *row = row_at(table, probe(table, key));
    if (*row)
        return row;
    if (!key || *table.count == 3U << (table.bits - 2)) {
        interposer_state.messages.flags.has_overflowed = true;
        return NULL;
    }
    ++*table.count;
    *row = key;
    return row;
}

/* Later rows move up, so that no search ends at the hole. */
static inline void remove_row(struct table table, uint64_t key)
{
    uint64_t hole = probe(table, key), mask = (1U << table.bits) - 1;
    if (!*row_at(table, hole))
        return;
    for (uint64_t next = hole + 1; *row_at(table, next); next++) {
        uint64_t displacement = (next - hash_bits(*row_at(table, next), table.bits)) & mask;
        if (displacement >= next - hole) {
            for (uint64_t i = 0; i < table.row_words; i++)
                row_at(table, hole)[i] = row_at(table, next)[i];
            hole = next;
        }
    }
    *row_at(table, hole) = 0;
    --*table.count;
}

void group_add(const struct group_row *group)
{
    lock();
    struct group_row *row = find_or_add(GROUPS, group->handle);
    if (row)
        *row = *group;
    unlock();
}

void group_remove(uint64_t handle)
{
    lock();
    remove_row(GROUPS, handle);
    unlock();
}

struct group_row group_find(uint64_t handle, bool enters)
{
    lock();
    struct group_row *row = find(GROUPS, handle);
    if (row)
        row->collectives += enters;
    struct group_row copy = row ? *row : (struct group_row){.rank = -1, .neighbors = -1};
    unlock();
    return copy;
}

static inline struct channel_row *find_channel(int32_t comm, int32_t peer, int32_t tag)
{
    if (peer < PEER_ANY || comm == COMM_UNKNOWN)
        return NULL;
    uint64_t key = hash_bits((uint64_t)comm << 32 | (uint32_t)peer, 64) ^ (uint32_t)tag;
    struct channel_row *row = find_or_add(CHANNELS, key);
    if (row) {
        row->comm = comm;
        row->peer = peer;
        row->tag = tag;
    }
    return row;
}

static inline void count_send(const struct call_details *details, uint32_t site_id)
{
    struct channel_row *row =
        details->tag >= 0 ? find_channel(details->comm, details->peer, details->tag) : NULL;
    if (row) {
        row->sent++;
        row->site_id = site_id;
        row->bytes = details->bytes;
        row->bytes_sent += details->bytes > 0 ? details->bytes : 0;
    }
}

static inline void count_receive(int32_t comm, const struct call_details *details)
{
    struct channel_row *row = find_channel(comm, details->source, details->source_tag);
    if (row)
        row->received++;
}

void message_sent(const struct call_details *details, uint32_t site_id)
{
    lock();
    count_send(details, site_id);
    unlock();
}

void message_received(const struct call_details *details)
{
    lock();
    count_receive(details->comm, details);
    unlock();
}

static inline bool is_wildcard(const struct request_row *row)
{
    return row->details.source == PEER_ANY || row->details.source_tag == TAG_ANY;
}

bool requests_have_wildcards(void)
{
    return __atomic_load_n(&wildcard_count, __ATOMIC_RELAXED);
}

static inline void activate(struct request_row *row)
{
    row->is_active = true;
    row->is_cancelled = false;
    row->order = ++last_order;
    count_send(&row->details, row->site_id);
}

/* An MPI may give one handle to all requests that are complete from the start. */
void request_add(const struct request_row *request)
{
    lock();
    struct request_row *row = find_or_add(REQUESTS, request->handle);
    if (row) {
        *row = *request;
        wildcard_count += is_wildcard(row);
        if (!row->is_persistent)
            activate(row);
    }
    unlock();
}

int64_t request_start(uint64_t handle, bool *is_receive)
{
    lock();
    struct request_row *row = find(REQUESTS, handle);
    if (row)
        activate(row);
    *is_receive = row && row->details.source != ABSENT;
    int64_t bytes = row ? row->details.bytes : UNKNOWN;
    unlock();
    return bytes;
}

void request_cancel(uint64_t handle)
{
    lock();
    struct request_row *row = find(REQUESTS, handle);
    if (row)
        row->is_cancelled = true;
    unlock();
}

static inline void end_request(uint64_t handle, const struct call_details *outcome, bool frees)
{
    lock();
    struct request_row *row = find(REQUESTS, handle);
    if (row && row->is_active && !row->is_cancelled)
        count_receive(row->details.comm,
                      outcome && is_wildcard(row) && row->details.source != PEER_NULL
                          ? outcome
                          : &row->details);
    if (row && row->is_persistent && !frees) {
        row->is_active = false;
    } else if (row) {
        wildcard_count -= is_wildcard(row);
        remove_row(REQUESTS, handle);
    }
    unlock();
}

void request_free(uint64_t handle)
{
    end_request(handle, NULL, true);
}

void request_complete(uint64_t handle, const struct call_details *outcome)
{
    end_request(handle, outcome, false);
}
