/* The waits that logged MPI calls show. No message is sent: a rank leaves a call when those for
 * whom it waited have entered theirs. */
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/format/library_call.h"
#include "filters/mpi_function.h"
#include "filters/pattern.h"
#include "replay/planner/state.h"
#include "reports/reader/transfer.h"

enum {
    /* In a broadcast, the root may be this many collectives ahead of another rank. */
    ROUNDS_KEPT = 8
};

enum flow {
    AMONG_ALL,
    FROM_ROOT,
    TO_ROOT,
};

struct function {
    struct mpi_signature signature;
    enum flow flow;
};

/* One collective call of all the ranks of a communicator. */
struct round {
    uint64_t number;
    int64_t first_entry;
    struct crowd entries;
};

struct messages {
    struct int_map functions; /* by site */
    struct int_map rounds;    /* ROUNDS_KEPT for each communicator or file */
    struct int_map mailboxes; /* by receiver: the sends that it has not waited for */
    struct mark last_send;    /* on a communicator whose ranks we do not know */
    /* If no rank has done I/O since all last met, none can be late, and no wait needs a step. */
    int64_t all_met_at;
};

struct leaving {
    struct thread *thread;
    int64_t entered_at;
    struct round *round; /* or NULL for a call that receives or completes */
    uint64_t round_number;
    bool is_of_world, waits;
    int64_t source; /* a rank of the world, or below 0 */
};

struct letter_box {
    struct letter {
        uint32_t sender;
        struct mark mark;
    } letters[ROUNDS_KEPT * 4]; /* the oldest first */
    size_t count;
};

struct messages *messages_create(void)
{
    return allocate(sizeof(struct messages));
}

bool messages_are_known(const struct run *run)
{
    static const char *const waiting[] = {"MPI_Barrier", "MPI_Bcast", "MPI_Allreduce", "MPI_Send",
                                          "MPI_Recv",    "MPI_Wait",  "MPI_Waitall"};
    const char *regex = run_job(run)->logged_functions;
    struct error error;
    struct pattern *pattern = regex ? pattern_create(regex, PATTERN_WHOLE_SYMBOL, &error) : NULL;
    bool are_known = pattern && run_sites(run)->has_library_calls;
    for (size_t i = 0; are_known && i < COUNT_OF(waiting); i++)
        are_known = pattern_matches(pattern, text_of(waiting[i]));
    pattern_destroy(pattern);
    return are_known;
}

static const struct function *function_of(struct messages *messages, const struct site *site)
{
    struct function *function = int_map_get(&messages->functions, (uintptr_t)site);
    if (function)
        return function;
    function = int_map_enter(&messages->functions, (uintptr_t)site, sizeof *function);
    function->signature = mpi_signature_of(site->function);
    if (function->signature.role == MPI_ROLE_COLLECTIVE && function->signature.places[MPI_ARG_PEER])
        function->flow =
            strcasestr(site->function, "bcast") || strcasestr(site->function, "scatter") ? FROM_ROOT
                                                                                         : TO_ROOT;
    return function;
}

static bool is_calm(const struct planner *planner)
{
    return planner->messages->all_met_at >= planner->last_call_end;
}

static void await(struct leaving *leaving, struct mark mark, int64_t time)
{
    struct track *track = leaving->thread->track;
    if (!mark.count || mark.track == track->last.track)
        return;
    if (track->ready < leaving->entered_at) /* what came before the call was computing */
        track_add_moment(track, leaving->entered_at);
    track_wait(track, mark, FOR_CAUSE, time);
}

static void receive(struct leaving *leaving, int64_t time)
{
    struct process *process = leaving->thread->process;
    struct messages *messages = process->planner->messages;
    if (messages->last_send.end >= leaving->entered_at)
        await(leaving, messages->last_send, time);
    struct letter_box *box = int_map_get(&messages->mailboxes, process->rank);
    size_t kept = 0;
    bool has_its_letter = false;
    for (size_t i = 0; box && i < box->count; i++) {
        struct letter letter = box->letters[i];
        if (has_its_letter || (leaving->source >= 0 && letter.sender != leaving->source)) {
            box->letters[kept++] = letter;
            continue;
        }
        await(leaving, letter.mark, time);
        has_its_letter = leaving->source >= 0;
    }
    if (box)
        box->count = kept;
}

static void leave_round(struct leaving *leaving, struct crowd *entries, int64_t time)
{
    struct track *track = leaving->thread->track;
    if (!entries->count)
        return;
    if (track->ready < leaving->entered_at)
        track_add_moment(track, leaving->entered_at);
    crowd_await(entries, track, EVERYWHERE, FOR_CAUSE, (struct interval){time, time});
}

static void leave(void *item, int64_t time)
{
    struct leaving *leaving = item;
    struct thread *thread = leaving->thread;
    struct messages *messages = thread->process->planner->messages;
    struct round *round = leaving->round;
    thread->collective = NULL;
    if (!thread->process->has_ended && !round) {
        receive(leaving, time);
        if (thread->begun_collective && leaving->source == UNKNOWN) {
            leave_round(leaving, thread->begun_collective, time);
            thread->begun_collective = NULL;
        }
    } else if (!thread->process->has_ended && round->number == leaving->round_number) {
        if (leaving->waits)
            leave_round(leaving, &round->entries, time);
        if (leaving->is_of_world)
            messages->all_met_at = round->first_entry;
    }
    free(leaving);
}

static void send(struct thread *thread, const struct call_record *record, int64_t time)
{
    struct process *process = thread->process;
    struct messages *messages = process->planner->messages;
    int64_t peer = record->arguments[LIBRARY_PEER];
    if (peer < 0 || is_calm(process->planner))
        return;
    struct mark mark = track_add_moment(thread->track, time);
    if (record->arguments[LIBRARY_COMM] != COMM_WORLD) {
        messages->last_send = mark;
        return;
    }
    struct letter_box *box =
        int_map_enter(&messages->mailboxes, rank_id(world_of(process->rank), peer), sizeof *box);
    if (box->count == COUNT_OF(box->letters))
        memmove(box->letters, box->letters + 1, --box->count * sizeof *box->letters);
    box->letters[box->count++] = (struct letter){rank_in_world(process->rank), mark};
}

/* Returns false if it is nothing that the rank will wait for when it leaves this call. */
static bool enter_round(struct leaving *leaving, const struct function *function,
                        const struct call_record *record)
{
    struct thread *thread = leaving->thread;
    struct process *process = thread->process;
    struct planner *planner = process->planner;
    int64_t comm = record->arguments[LIBRARY_COMM];
    if (comm == COMM_SELF || (comm <= COMM_UNKNOWN && !record->path.size))
        return false;
    uint64_t key = hash_number(
        world_of(process->rank),
        comm > COMM_UNKNOWN ? (uint64_t)comm : hash_bytes(0, record->path.data, record->path.size));
    uint64_t number =
        ++*(uint64_t *)int_map_enter(&process->collectives_entered, key, sizeof number);
    struct round *round =
        int_map_enter(&planner->messages->rounds, key, ROUNDS_KEPT * sizeof *round);
    round += number % ROUNDS_KEPT;
    if (round->number > number)
        return false;
    if (round->number < number) {
        crowd_release(&round->entries);
        *round = (struct round){number, .first_entry = leaving->entered_at};
    }
    if (!is_calm(planner))
        crowd_add(&round->entries, &planner->tracks,
                  track_add_moment(thread->track, leaving->entered_at), EVERYWHERE);
    if (function->signature.places[MPI_ARG_NEW_REQUEST]) {
        thread->begun_collective = &round->entries;
        return false;
    }
    bool is_root = record->arguments[LIBRARY_PEER] == rank_in_world(process->rank);
    thread->collective = &round->entries;
    leaving->round = round;
    leaving->round_number = number;
    leaving->waits =
        function->flow == AMONG_ALL || comm != COMM_WORLD || is_root == (function->flow == TO_ROOT);
    leaving->is_of_world = comm == COMM_WORLD && function->flow == AMONG_ALL &&
                           run_size(planner->run).worlds == 1 &&
                           !(function->signature.traits & MPI_TRAIT_NEIGHBORS);
    return true;
}

void plan_library_call(struct process *process, const struct event *event)
{
    const struct call_record *record = &event->record->call;
    const struct site *site = site_find(&event->stream->sites, record->arguments[LIBRARY_SITE]);
    if (!site->is_mpi || record->duration == UNKNOWN)
        return;
    process->uses_mpi = true;
    const struct function *function = function_of(process->planner->messages, site);
    const struct mpi_signature *signature = &function->signature;
    int role = signature->role;
    if (role < MPI_ROLE_MESSAGE || role > MPI_ROLE_COMPLETE ||
        signature->traits & MPI_TRAIT_PERSISTENT)
        return;
    int64_t time = quantity(event->time);
    bool knows_source = record->arguments[LIBRARY_COMM] == COMM_WORLD;
    struct leaving leaving = {thread_of(process, event->record, time), time,
                              .source = role == MPI_ROLE_COMPLETE ? UNKNOWN
                                        : knows_source ? record->arguments[LIBRARY_SOURCE]
                                                       : PEER_ANY};
    if (role == MPI_ROLE_MESSAGE && signature->places[MPI_ARG_PEER])
        send(leaving.thread, record, time);
    bool waits = role == MPI_ROLE_COLLECTIVE
                     ? enter_round(&leaving, function, record)
                     : role == MPI_ROLE_COMPLETE || (signature->places[MPI_ARG_SOURCE] &&
                                                     !signature->places[MPI_ARG_NEW_REQUEST]);
    if (waits)
        agenda_add(&process->planner->agenda, event_time_after(event, record->duration), leave,
                   copy_bytes(&leaving, sizeof leaving));
}

static void destroy_rounds(void *rounds)
{
    for (int i = 0; i < ROUNDS_KEPT; i++)
        crowd_release(&((struct round *)rounds)[i].entries);
    free(rounds);
}

void messages_destroy(struct messages *messages)
{
    int_map_clear(&messages->functions, free);
    int_map_clear(&messages->rounds, destroy_rounds);
    int_map_clear(&messages->mailboxes, free);
    free(messages);
}
