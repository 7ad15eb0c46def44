/* Reads an MPI call's arguments by its row of the table, and keeps the message tables up. */
#include "tracer/interposer/interposer.h"

struct mpi_call {
    const struct mpi_signature *signature;
    struct saved_call *saved;
    struct slot *slot;
    struct open_call *open;
};

#define HAS(call, kind) ((call)->signature->places[MPI_ARG_##kind] != 0)
#define ARGUMENT(call, kind) (*argument_of(call, MPI_ARG_##kind))
#define INT_AT(call, kind) (*(const int32_t *)ARGUMENT(call, kind))

static inline uint64_t *argument_of(const struct mpi_call *call, enum mpi_argument kind)
{
    return saved_argument(call->saved, call->signature->places[kind] - 1);
}

static inline uint32_t site_id(const struct mpi_call *call)
{
    return call->slot->sites[call->open->site].id;
}

static inline int64_t bytes_of(int64_t count, uint64_t type)
{
    if (count <= 0)
        return count ? UNKNOWN : 0;
    int64_t size = mpi_type_size(type);
    return size == UNKNOWN || __builtin_mul_overflow(size, count, &size) ? UNKNOWN : size;
}

/* Of the peers from `first` to before `limit`. `types` is an array, or else 0 and `type` serves. */
static int64_t sum_bytes(const struct mpi_call *call, uint64_t counts, uint64_t types,
                         uint64_t type, int32_t first, int32_t limit)
{
    int64_t sum = 0;
    if (!counts || first < 0 || limit < 0)
        return UNKNOWN;
    for (int32_t i = first; i < limit; i++) {
        int64_t part = call->signature->traits & MPI_TRAIT_LARGE ? ((const int64_t *)counts)[i]
                                                                 : ((const int32_t *)counts)[i];
        if (types)
            part = bytes_of(part, mpi_handle_at(types, i));
        if (part < 0 || __builtin_add_overflow(sum, part, &sum))
            return UNKNOWN;
    }
    return types ? sum : bytes_of(sum, type);
}

/* An argument that MPI ignores may hold anything, and must not be asked about. */
static inline int64_t count_bytes(const struct mpi_call *call, const struct group_row *group)
{
    unsigned traits = call->signature->traits;
    bool in_place = HAS(call, BUFFER) && mpi_is_in_place(ARGUMENT(call, BUFFER));
    int32_t root = call->open->details.peer;
    if ((in_place && !HAS(call, IN_PLACE_TYPE) && !HAS(call, IN_PLACE_TYPES)) ||
        (call->signature->role == MPI_ROLE_COLLECTIVE && root < 0 && root != ABSENT))
        return UNKNOWN;
    if (root == PEER_NULL)
        return 0;
    int32_t peers = traits & MPI_TRAIT_NEIGHBORS ? group->neighbors
                    : group->size                ? group->size
                                                 : -1;
    if (HAS(call, TYPES)) {
        uint64_t types = in_place ? ARGUMENT(call, IN_PLACE_TYPES) : ARGUMENT(call, TYPES);
        return types
                   ? sum_bytes(call,
                               in_place ? ARGUMENT(call, IN_PLACE_COUNTS) : ARGUMENT(call, COUNTS),
                               types, 0, 0, peers)
                   : UNKNOWN;
    }
    uint64_t type = mpi_handle(in_place ? ARGUMENT(call, IN_PLACE_TYPE) : ARGUMENT(call, TYPE));
    if (HAS(call, COUNTS))
        return sum_bytes(call, in_place ? ARGUMENT(call, IN_PLACE_COUNTS) : ARGUMENT(call, COUNTS),
                         0, type, 0, peers);
    if (in_place && HAS(call, IN_PLACE_COUNTS)) /* its own piece */
        return sum_bytes(call, ARGUMENT(call, IN_PLACE_COUNTS), 0, type, group->rank,
                         group->rank + 1);
    uint64_t word = in_place ? ARGUMENT(call, IN_PLACE_COUNT) : ARGUMENT(call, COUNT);
    int64_t count = traits & MPI_TRAIT_LARGE ? (int64_t)word : (int32_t)word;
    if (traits & MPI_TRAIT_TO_EACH && (peers < 0 || __builtin_mul_overflow(count, peers, &count)))
        return UNKNOWN;
    return bytes_of(count, type);
}

static inline struct group_row decode_group(const struct mpi_call *call)
{
    enum mpi_role role = call->signature->role;
    bool is_collective = role == MPI_ROLE_COLLECTIVE || role == MPI_ROLE_FINALIZE;
    bool is_file = HAS(call, FILE) || (HAS(call, LAST_HANDLE) && is_collective &&
                                       !(call->signature->traits & MPI_TRAIT_WINDOW));
    uint64_t handle;
    if (HAS(call, COMM))
        handle = mpi_handle(ARGUMENT(call, COMM));
    else if (HAS(call, FILE))
        handle = ARGUMENT(call, FILE); /* a pointer in every MPI */
    else if (HAS(call, LAST_HANDLE) && ARGUMENT(call, LAST_HANDLE))
        handle = is_file ? *(const uint64_t *)ARGUMENT(call, LAST_HANDLE)
                         : mpi_handle_at(ARGUMENT(call, LAST_HANDLE), 0);
    else if (role == MPI_ROLE_FINALIZE)
        handle = mpi_world();
    else
        return (struct group_row){0};
    struct group_row group = group_find(handle, is_collective);
    struct call_details *details = &call->open->details;
    *(is_file ? &details->file : &details->comm) = group.id;
    call->open->ordinal = is_collective ? group.collectives : 0;
    /* Now, because another thread may be given the same handle before this one returns. */
    if (HAS(call, LAST_HANDLE))
        group_remove(handle);
    return group;
}

/* A completed request's handle is overwritten, so they are kept for the call's end. */
static inline void keep_requests(const struct mpi_call *call)
{
    struct open_call *open = call->open;
    uint64_t requests = ARGUMENT(call, REQUESTS);
    int32_t count = HAS(call, REQUEST_COUNT) ? (int32_t)ARGUMENT(call, REQUEST_COUNT) : 1;
    if (count > WAITED_LIMIT - (int32_t)open->waited_start)
        interposer_state.messages.flags.has_overflowed = true;
    else
        for (int32_t i = 0; requests && i < count; i++)
            call->slot->waited[open->waited_end++] = mpi_handle_at(requests, i);
}

/* Only a status says who sent a message, and how much was received or read. */
static inline void supply_status(const struct mpi_call *call)
{
    struct open_call *open = call->open;
    bool is_useful =
        call->signature->role == MPI_ROLE_COMPLETE
            ? open->waited_end > open->waited_start && requests_have_wildcards()
            : !(call->signature->traits & MPI_TRAIT_WRITES) && open->waited_start < WAITED_LIMIT;
    if (!is_useful || !mpi_status_is_ignored(ARGUMENT(call, STATUS)))
        return;
    if (open->waited_end == open->waited_start)
        call->slot->waited[open->waited_end++] = 0;
    uint64_t *status = call->slot->statuses[open->waited_start];
    ARGUMENT(call, STATUS) = (uint64_t)status;
}

__attribute__((cold)) static void tell_of_undecoded_call(const struct mpi_call *call)
{
    static bool has_told;
    if (!has_told && (HAS(call, TYPE) || HAS(call, COMM))) {
        has_told = true;
        consult(TELL_LOSS, LOSS_ARGUMENTS, 0, 0, 0);
    }
}

void mpi_enter(struct slot *slot, struct open_call *open, struct saved_call *saved)
{
    const struct mpi_call call = {&interposer_state.functions[open->function].mpi, saved, slot,
                                  open};
    struct call_details *details = &open->details;
    if (!interposer_state.messages.flags.is_running)
        tell_of_undecoded_call(&call);
    /* A handler that has interrupted the interposer would wait for the tables for ever. */
    if (!interposer_state.messages.flags.is_running || this_thread.level > 1)
        return;
    if (call.signature->role == MPI_ROLE_SESSION) {
        if (HAS(&call, LAST_HANDLE) && ARGUMENT(&call, LAST_HANDLE))
            mpi_stop(mpi_handle_at(ARGUMENT(&call, LAST_HANDLE), 0));
        return;
    }
    open->is_decoded = true;
    open->ordinal = 0;
    if (HAS(&call, REQUESTS)) {
        keep_requests(&call);
    } else {
        if (call.signature->role == MPI_ROLE_FINALIZE)
            consult(TELL_FINALIZE, 0, 0, 0, 0);
        struct group_row group = decode_group(&call);
        if (HAS(&call, PEER))
            details->peer = mpi_peer(ARGUMENT(&call, PEER));
        if (HAS(&call, TAG))
            details->tag = (int32_t)ARGUMENT(&call, TAG);
        if (HAS(&call, SOURCE)) {
            details->source = mpi_peer(ARGUMENT(&call, SOURCE));
            details->source_tag = mpi_tag(ARGUMENT(&call, SOURCE_TAG));
        }
        if (HAS(&call, OFFSET))
            details->offset = (int64_t)ARGUMENT(&call, OFFSET);
        if (HAS(&call, TYPE) || HAS(&call, TYPES))
            details->bytes = count_bytes(&call, &group);
        if (HAS(&call, FILE_NAME))
            details->file =
                (int32_t)consult(ASK_COPY, details->comm, ARGUMENT(&call, FILE_NAME), 0, 0);
        if (HAS(&call, TAG) && !HAS(&call, NEW_REQUEST))
            message_sent(details, site_id(&call));
    }
    if (HAS(&call, STATUS))
        supply_status(&call);
}

static inline uint64_t statuses_of(const struct mpi_call *call)
{
    uint64_t statuses = HAS(call, STATUS) ? ARGUMENT(call, STATUS) : 0;
    return mpi_status_is_ignored(statuses) ? 0 : statuses;
}

static inline void complete_requests(const struct mpi_call *call)
{
    const uint64_t *handles = &call->slot->waited[call->open->waited_start];
    int32_t given = (int32_t)(call->open->waited_end - call->open->waited_start), count = given;
    if (HAS(call, INDICES))
        count = HAS(call, INDEX_COUNT) ? INT_AT(call, INDEX_COUNT) : 1;
    uint64_t statuses = statuses_of(call);
    for (int32_t i = 0; i < count && i < given; i++) {
        int32_t index = HAS(call, INDICES) ? (&INT_AT(call, INDICES))[i] : i;
        struct call_details outcome;
        if (statuses)
            mpi_read_status(statuses, i, &outcome);
        if (index >= 0 && index < given)
            request_complete(handles[index], statuses ? &outcome : NULL);
    }
}

static void act_on_requests(const struct mpi_call *call)
{
    for (uint32_t i = call->open->waited_start; i < call->open->waited_end; i++) {
        if (call->signature->role == MPI_ROLE_CANCEL)
            request_cancel(call->slot->waited[i]);
        else
            request_free(call->slot->waited[i]);
    }
}

/* As for an exchange, the bytes are those that it sends, unless it only receives. */
static void start_requests(const struct mpi_call *call)
{
    int64_t sums[2] = {0, 0};
    bool has_any[2] = {false, false};
    for (uint32_t i = call->open->waited_start; i < call->open->waited_end; i++) {
        bool is_receive;
        int64_t bytes = request_start(call->slot->waited[i], &is_receive), *sum = &sums[is_receive];
        has_any[is_receive] = true;
        if (*sum == UNKNOWN || bytes == UNKNOWN || __builtin_add_overflow(*sum, bytes, sum))
            *sum = UNKNOWN;
    }
    call->open->details.bytes = has_any[0] ? sums[0] : has_any[1] ? sums[1] : UNKNOWN;
}

static int32_t count_neighbors(const struct mpi_call *call)
{
    if (HAS(call, DIMENSIONS))
        return 2 * (int32_t)ARGUMENT(call, DIMENSIONS);
    return HAS(call, OUT_DEGREE) ? (int32_t)ARGUMENT(call, OUT_DEGREE) : -1;
}

static void learn_new_handle(const struct mpi_call *call)
{
    const struct call_details *details = &call->open->details;
    uint64_t place = ARGUMENT(call, NEW_HANDLE);
    /* A window, or a duplicate that may not be asked about yet. */
    bool is_copy = HAS(call, NEW_REQUEST) || call->signature->traits & MPI_TRAIT_WINDOW;
    if (HAS(call, FILE_NAME))
        group_add(&(struct group_row){*(const uint64_t *)place, details->file, 0, -1, -1, 0});
    else if (is_copy)
        group_add(&(struct group_row){mpi_handle_at(place, 0),
                                      (int32_t)consult(ASK_COPY, details->comm, 0, 0, 0), 0, -1, -1,
                                      0});
    else
        mpi_learn_comm(mpi_handle_at(place, 0), COMM_UNKNOWN, count_neighbors(call));
}

static void forget_group(const struct call_details *details)
{
    consult(TELL_FREED, details->file != ABSENT ? details->file : details->comm, 0, 0, 0);
}

static inline void read_outcome(const struct mpi_call *call)
{
    struct call_details *details = &call->open->details, outcome;
    mpi_read_status(statuses_of(call), 0, &outcome);
    if (HAS(call, SOURCE) && details->source != PEER_NULL) {
        details->source = outcome.source;
        details->source_tag = outcome.source_tag;
    }
    /* An exchange's bytes are those that it sends, and a probe moves none. */
    if (HAS(call, TYPE) && !HAS(call, PEER) && outcome.bytes >= 0 && outcome.bytes < details->bytes)
        details->bytes = outcome.bytes;
}

static inline void conclude(const struct mpi_call *call)
{
    const struct open_call *open = call->open;
    if (HAS(call, NEW_HANDLE))
        learn_new_handle(call);
    else if (HAS(call, LAST_HANDLE) || HAS(call, FILE_NAME))
        forget_group(&open->details);
    if (HAS(call, NEW_NAME))
        consult(TELL_NAME, open->details.comm, ARGUMENT(call, NEW_NAME), 0, 0);
    if (HAS(call, NEW_REQUEST)) {
        request_add(
            &(struct request_row){.handle = mpi_handle_at(ARGUMENT(call, NEW_REQUEST), 0),
                                  .ordinal = open->ordinal,
                                  .site_id = site_id(call),
                                  .is_persistent = call->signature->traits & MPI_TRAIT_PERSISTENT,
                                  .details = open->details});
        return;
    }
    if (statuses_of(call) && !(call->signature->traits & MPI_TRAIT_WRITES))
        read_outcome(call);
    if (call->signature->role == MPI_ROLE_MESSAGE && HAS(call, SOURCE))
        message_received(&open->details);
}

/* A session's level of threads is in an info object, so it is taken for the highest. */
static void start(const struct mpi_call *call)
{
    bool is_session = HAS(call, NEW_HANDLE);
    mpi_start(is_session ? ARGUMENT(call, NEW_HANDLE) : 0);
    interposer_state.messages.flags.is_threaded |=
        is_session ||
        (HAS(call, FLAG) && ARGUMENT(call, FLAG) && mpi_is_thread_multiple(INT_AT(call, FLAG)));
}

static void take_failure(const struct mpi_call *call)
{
    struct call_details *details = &call->open->details;
    details->bytes = details->bytes > 0 ? 0 : details->bytes;
    if (call->open->is_decoded && HAS(call, FILE_NAME))
        forget_group(details);
}

static inline bool has_found_nothing(const struct mpi_call *call)
{
    if (call->signature->traits & MPI_TRAIT_POLLS)
        return INT_AT(call, INDEX_COUNT) == 0;
    return HAS(call, FLAG) && !INT_AT(call, FLAG);
}

static inline void note_progress(const struct mpi_call *call, bool is_vain_poll)
{
    struct slot *slot = call->slot;
    slot->progress += !is_vain_poll;
    if (is_vain_poll)
        slot->poll = *call->open;
    if (!is_vain_poll || !slot->polling_since)
        slot->polling_since = is_vain_poll ? call->open->start : 0;
}

void mpi_leave(struct slot *slot, struct open_call *open, struct saved_call *saved)
{
    const struct mpi_call call = {&interposer_state.functions[open->function].mpi, saved, slot,
                                  open};
    enum mpi_role role = call.signature->role;
    note_progress(&call, (int32_t)saved->result == 0 && open->is_decoded && role != MPI_ROLE_INIT &&
                             has_found_nothing(&call));
    if ((int32_t)saved->result != 0)
        take_failure(&call);
    else if (role == MPI_ROLE_INIT || (role == MPI_ROLE_SESSION && HAS(&call, NEW_HANDLE)))
        start(&call);
    else if (role == MPI_ROLE_FINALIZE)
        mpi_stop(0);
    else if (!open->is_decoded || (HAS(&call, FLAG) && !INT_AT(&call, FLAG)))
        return;
    else if (role == MPI_ROLE_COMPLETE)
        complete_requests(&call);
    else if (role == MPI_ROLE_START)
        start_requests(&call);
    else if (HAS(&call, REQUESTS))
        act_on_requests(&call);
    else
        conclude(&call);
}
