/* Handles are opaque words to us, so one build serves Open MPI, the MPICH family and the standard
 * ABI. */
#include <sys/mman.h>

#include "tracer/interposer/interposer.h"

typedef uint64_t mpi_routine(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

#define ASK_MPI(name, ...) ask_mpi(IMPORT_PMPI_##name, (const uint64_t[5]){__VA_ARGS__})
#define OUT(variable) ((uint64_t) & (variable))

static const struct flavor {
    uint64_t handle_mask;
    uint64_t in_place, ignored_status;
    int32_t any_source, null_process, any_tag, thread_multiple;
    uint8_t status_ints, source_place; /* the tag follows the source */
    /* As Fortran has them, which is as C does but in Open MPI. */
    uint32_t world, self, null_comm, null_type;
} flavors[] = {
    [FLAVOR_OPEN_MPI] = {UINT64_MAX, 1, 0, -1, -2, -1, 3, 6, 0, 0, 1, 2, 0},
    [FLAVOR_MPICH] = {UINT32_MAX, -1, 1, -2, -1, -1, 3, 5, 2, 0x44000000, 0x44000001, 0x04000000,
                      0x0c000000},
    [FLAVOR_STANDARD] = {UINT64_MAX, 1, 0, -1, -3, -2, 4096, 8, 0, 0x101, 0x102, 0x100, 0x200},
};

enum {
    STANDARD_BYTE = 0x247,
    SESSION_LIMIT = 64,
};

static struct flavor flavor;
static uint64_t world, null_comm, null_type; /* the first is 0 outside MPI_Init's model */
static uint64_t sessions[SESSION_LIMIT];     /* those that are open, and zeros */

static bool is_mpich(void)
{
    return flavor.handle_mask == UINT32_MAX;
}

static inline uint64_t ask_mpi(enum import import, const uint64_t arguments[5])
{
    return ((mpi_routine *)interposer_state.settings.imports[import])(
        arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
}

static bool is_open_mpi(void)
{
    return interposer_state.settings.flavor == FLAVOR_OPEN_MPI;
}

static uint64_t predefined_comm(uint32_t number)
{
    return is_open_mpi() ? ASK_MPI(Comm_f2c, number) : number;
}

/* Returns whether `former` was there. */
static bool replace_session(uint64_t former, uint64_t later)
{
    for (int i = 0; i < SESSION_LIMIT; i++) {
        uint64_t expected = former;
        if (__atomic_compare_exchange_n(&sessions[i], &expected, later, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            return true;
    }
    return false;
}

/* Or 0. */
static uint64_t any_session(void)
{
    uint64_t session = 0;
    for (int i = 0; i < SESSION_LIMIT && !session; i++)
        session = __atomic_load_n(&sessions[i], __ATOMIC_ACQUIRE);
    return session;
}

void mpi_start(uint64_t session_address)
{
    const struct interposer_settings *settings = &interposer_state.settings;
    if (settings->flavor == FLAVOR_UNKNOWN ||
        (session_address && !settings->imports[IMPORT_PMPI_Group_from_session_pset]))
        return;
    flavor = flavors[settings->flavor];
    null_comm = predefined_comm(flavor.null_comm);
    null_type = is_open_mpi() ? ASK_MPI(Type_f2c, flavor.null_type) : flavor.null_type;
    if (session_address) {
        replace_session(0, mpi_handle_at(session_address, 0));
    } else {
        world = predefined_comm(flavor.world);
        mpi_learn_comm(world, COMM_WORLD, -1);
        mpi_learn_comm(predefined_comm(flavor.self), COMM_SELF, -1);
    }
    interposer_state.messages.flags.is_running = true;
}

void mpi_stop(uint64_t session)
{
    if (session)
        replace_session(session, 0);
    else
        world = 0;
    interposer_state.messages.flags.is_running = world || any_session();
}

bool mpi_is_thread_multiple(int32_t level)
{
    return level == flavor.thread_multiple;
}

int32_t mpi_tag(uint64_t argument)
{
    return (int32_t)argument == flavor.any_tag ? TAG_ANY : (int32_t)argument;
}

uint64_t mpi_world(void)
{
    return world;
}

uint64_t mpi_handle(uint64_t argument)
{
    return argument & flavor.handle_mask;
}

uint64_t mpi_handle_at(uint64_t array, uint64_t index)
{
    return is_mpich() ? ((const uint32_t *)array)[index] : ((const uint64_t *)array)[index];
}

int32_t mpi_peer(uint64_t argument)
{
    int32_t rank = (int32_t)argument;
    if (rank >= 0)
        return rank;
    return rank == flavor.any_source     ? PEER_ANY
           : rank == flavor.null_process ? PEER_NULL
                                         : PEER_ROOT;
}

bool mpi_is_in_place(uint64_t buffer)
{
    return buffer == flavor.in_place;
}

bool mpi_status_is_ignored(uint64_t status)
{
    return status == flavor.ignored_status;
}

void mpi_read_status(uint64_t statuses, uint64_t index, struct call_details *details)
{
    const uint32_t *status = (const uint32_t *)statuses + index * flavor.status_ints;
    details->source = mpi_peer(status[flavor.source_place]);
    details->source_tag = mpi_tag(status[flavor.source_place + 1]);
    if (interposer_state.settings.flavor == FLAVOR_STANDARD) { /* which hides the size */
        details->bytes = UNKNOWN;
        ASK_MPI(Get_elements_x, (uint64_t)status, STANDARD_BYTE, OUT(details->bytes));
        return;
    }
    /* MPICH keeps "cancelled" in the lowest bit of the upper half. */
    details->bytes = is_mpich() ? status[0] | (int64_t)(status[1] >> 1) << 32
                                : (int64_t)(status[4] | (uint64_t)status[5] << 32);
}

int64_t mpi_type_size(uint64_t type)
{
    enum {
        MPICH_KIND_MASK = 0x3c000000,
        MPICH_BUILT_IN = 0x4c /* the top byte of a handle that holds its own size */
    };
    if (is_mpich() && type >> 24 == MPICH_BUILT_IN)
        return (int64_t)(type >> 8 & 0xff);
    if (is_mpich() && ((type & MPICH_KIND_MASK) != null_type || type >> 30 == 0))
        return UNKNOWN;
    int64_t size = UNKNOWN;
    if (type && type != null_type)
        ASK_MPI(Type_size_x, type, OUT(size));
    return size >= 0 ? size : UNKNOWN;
}

/* Returns the group's id. */
static int32_t report_ranks(const uint64_t groups[2], const int32_t sizes[2], int32_t fixed_id)
{
    uint64_t count = (uint64_t)sizes[0] + sizes[1], size = 2 * count * sizeof(int32_t);
    int64_t memory =
        system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory < 0)
        return COMM_UNKNOWN;
    int32_t *world_ranks = (int32_t *)memory, *ranks = world_ranks + count;
    for (uint64_t i = 0; i < count; i++)
        ranks[i] = (int32_t)i;
    uint64_t everybody = 0;
    if (world)
        ASK_MPI(Comm_group, world, OUT(everybody));
    else
        ASK_MPI(Group_from_session_pset, any_session(), (uint64_t) "mpi://WORLD", OUT(everybody));
    for (int side = 0; side < 2 && sizes[side]; side++)
        ASK_MPI(Group_translate_ranks, groups[side], sizes[side], (uint64_t)ranks, everybody,
                OUT(world_ranks[side ? sizes[0] : 0]));
    ASK_MPI(Group_free, OUT(everybody));
    int32_t id = (int32_t)consult(ASK_GROUP, memory, sizes[0], sizes[1], fixed_id);
    system_call(SYS_munmap, memory, size, 0, 0, 0, 0);
    return id;
}

void mpi_learn_comm(uint64_t comm, int32_t fixed_id, int32_t neighbors)
{
    if (comm == null_comm)
        return;
    this_thread.is_muted = true;
    uint64_t groups[2] = {0};
    int32_t sizes[2] = {0}, is_inter = false;
    ASK_MPI(Comm_test_inter, comm, OUT(is_inter));
    ASK_MPI(Comm_group, comm, OUT(groups[0]));
    if (is_inter)
        ASK_MPI(Comm_remote_group, comm, OUT(groups[1]));
    for (int side = 0; side <= !!is_inter; side++)
        ASK_MPI(Group_size, groups[side], OUT(sizes[side]));
    int32_t rank = -1;
    if (!is_inter && interposer_state.settings.imports[IMPORT_PMPI_Group_rank])
        ASK_MPI(Group_rank, groups[0], OUT(rank));
    group_add(&(struct group_row){comm, report_ranks(groups, sizes, fixed_id),
                                  is_inter ? 0 : sizes[0], rank, neighbors, 0});
    for (int side = 0; side <= !!is_inter; side++)
        ASK_MPI(Group_free, OUT(groups[side]));
    this_thread.is_muted = false;
}
