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

static int64_t sum_counts(const struct mpi_call *call, int32_t peers)
{
    uint64_t counts = ARGUMENT(call, COUNTS);
    uint64_t sum = 0;
    for (int32_t i = 0; counts && i < peers; i++)
        sum += call->signature->traits & MPI_TRAIT_LARGE ? ((const int64_t *)counts)[i]
                                                         : ((const int32_t *)counts)[i];
    return counts && peers ? (int64_t)sum : -1;
}

/* An argument that MPI ignores may hold anything, and must not be asked about. */
static inline int64_t count_bytes(const struct mpi_call *call, int32_t peers)
{
    bool in_place = HAS(call, BUFFER) && mpi_is_in_place(ARGUMENT(call, BUFFER));
    int32_t root = call->open->details.peer;
    if ((in_place && !HAS(call, IN_PLACE_TYPE)) ||
        (call->signature->role == MPI_ROLE_COLLECTIVE && root < 0 && root != ABSENT))
        return UNKNOWN;
    if (root == PEER_NULL)
        return 0;
    int64_t count;
    if (HAS(call, COUNTS)) {
        count = sum_counts(call, peers);
    } else {
        uint64_t word = in_place ? ARGUMENT(call, IN_PLACE_COUNT) : ARGUMENT(call, COUNT);
        count = call->signature->traits & MPI_TRAIT_LARGE ? (int64_t)word : (int32_t)word;
    }
    if (count <= 0)
        return count ? UNKNOWN : 0;
    int64_t size =
        mpi_type_size(mpi_handle(in_place ? ARGUMENT(call, IN_PLACE_TYPE) : ARGUMENT(call, TYPE)));
    return size == UNKNOWN || __builtin_mul_overflow(size, count, &size) ? UNKNOWN : size;
}

/* Returns the number of its ranks, or 0. */
static inline int32_t decode_group(const struct mpi_call *call)
{
    enum mpi_role role = call->signature->role;
    bool is_collective = role == MPI_ROLE_COLLECTIVE || role == MPI_ROLE_FINALIZE;
    bool is_file = HAS(call, FILE) || (HAS(call, LAST_HANDLE) && is_collective);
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
        return 0;
    struct group_row group = group_find(handle, is_collective);
    struct call_details *details = &call->open->details;
    *(is_file ? &details->file : &details->comm) = group.id;
    call->open->ordinal = is_collective ? group.collectives : 0;
    /* Now, because another thread may be given the same handle before this one returns. */
    if (HAS(call, LAST_HANDLE))
        group_remove(handle);
    return group.size;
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
        int32_t peers = decode_group(&call);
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
        if (HAS(&call, TYPE))
            details->bytes = count_bytes(&call, peers);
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

static void start_requests(const struct mpi_call *call)
{
    int64_t sum = call->open->waited_end > call->open->waited_start ? 0 : UNKNOWN;
    for (uint32_t i = call->open->waited_start; i < call->open->waited_end; i++) {
        int64_t bytes = request_start(call->slot->waited[i]);
        if (sum == UNKNOWN || bytes == UNKNOWN || __builtin_add_overflow(sum, bytes, &sum))
            sum = UNKNOWN;
    }
    call->open->details.bytes = sum;
}

static void learn_new_handle(const struct mpi_call *call)
{
    const struct call_details *details = &call->open->details;
    uint64_t place = ARGUMENT(call, NEW_HANDLE);
    if (HAS(call, FILE_NAME))
        group_add(*(const uint64_t *)place, details->file, 0);
    else if (HAS(call, NEW_REQUEST)) /* a duplicate, which may not be asked about yet */
        group_add(mpi_handle_at(place, 0), (int32_t)consult(ASK_COPY, details->comm, 0, 0, 0), 0);
    else
        mpi_learn_comm(mpi_handle_at(place, 0), COMM_UNKNOWN);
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

void mpi_leave(struct slot *slot, struct open_call *open, struct saved_call *saved)
{
    const struct mpi_call call = {&interposer_state.functions[open->function].mpi, saved, slot,
                                  open};
    enum mpi_role role = call.signature->role;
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
