/* Counts and logs the calls that come through the stubs. */
#include <sys/mman.h>
#include <time.h>
#include <unwind.h>

#include "tracer/interposer/contexts.h"
#include "tracer/interposer/interposer.h"

#define STAY_IN_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

__attribute__((used)) struct interposer_state interposer_state;
__attribute__((used)) _Thread_local struct thread_state this_thread;
static struct slot *mapped_slots[SLOT_LIMIT];

static const struct call_details no_details = {UNKNOWN, UNKNOWN, ABSENT, ABSENT,
                                               ABSENT,  ABSENT,  ABSENT, ABSENT};

static inline uint64_t read_clock(void)
{
    const struct interposer_settings *settings = &interposer_state.settings;
    if (__builtin_expect(settings->uses_cycles, true))
        return read_cycles();
    struct timespec now;
    ((int (*)(int, struct timespec *))settings->imports[IMPORT_clock_gettime])(CLOCK_MONOTONIC,
                                                                               &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* With an old size of 0, mremap maps more of a shared file, and needs no descriptor. */
static struct slot *map_slot(uint64_t index)
{
    uint64_t skipped = index * SLOT_SIZE;
    int64_t start = system_call(SYS_mremap, interposer_state.settings.anchor, 0,
                                skipped + SLOT_SIZE, MREMAP_MAYMOVE, 0, 0);
    if (start < 0)
        return NULL;
    system_call(SYS_munmap, start, skipped, 0, 0, 0, 0);
    return (struct slot *)(start + skipped);
}

__attribute__((cold)) static struct slot *attach_slot(uint32_t level)
{
    int64_t index = consult(ASK_SLOT, level, (uint64_t)this_thread.slots, 0, 0);
    if (index >= 0 && !mapped_slots[index])
        mapped_slots[index] = map_slot(index);
    if (index >= 0 && mapped_slots[index])
        return this_thread.slots[level] = mapped_slots[index];
    consult(TELL_LOSS, LOSS_NO_SLOT, 0, 0, 0);
    this_thread.is_muted = true;
    return NULL;
}

static inline struct site *look_up_site(struct slot *slot, uint64_t address, uint32_t function,
                                        uint64_t context)
{
    uint64_t at = hash_bits(address ^ context, SITE_INDEX_BITS);
    for (uint16_t number; (number = slot->site_index[at]); at = (at + 1) % (1 << SITE_INDEX_BITS)) {
        struct site *site = &slot->sites[number - 1];
        if (site->address == address && site->function == function && site->context == context)
            return site;
    }
    return NULL;
}

/* Or NULL. */
static inline struct site *find_site(struct slot *slot, uint64_t address, uint32_t function,
                                     struct saved_call *saved)
{
    struct native_frame frame = {(uint64_t)saved->stack_arguments, saved->caller_frame_pointer};
    bool has_own_frames = address == saved->return_address;
    uint64_t context = has_own_frames ? 0 : FOREIGN_CONTEXT;
    for (uint64_t divisions = 0;; divisions++) {
        struct site *site = look_up_site(slot, address, function, context);
        if (__builtin_expect(!site, false)) {
            slot->asked_context = context;
            consult(ASK_SITE, (this_thread.level - 1) | function << 8 | divisions << 32, address,
                    (uint64_t)saved->stack_arguments, saved->caller_frame_pointer);
            site = look_up_site(slot, address, function, context);
        }
        if (!site || !site->division)
            return site;
        context = next_context(site, &frame);
    }
}

static inline void make_room(struct slot *slot)
{
    if (slot->head - __atomic_load_n(&slot->tail, __ATOMIC_ACQUIRE) >= EVENT_CAPACITY)
        consult(ASK_ROOM, this_thread.level - 1, 0, 0, 0);
}

static inline void log_event(struct slot *slot, enum event_kind kind, const struct open_call *call,
                             uint64_t stamp)
{
    struct event *event = &slot->events[slot->head % EVENT_CAPACITY];
    event->stamp = stamp;
    event->kind = kind;
    event->site = call->site;
    event->result = kind <= EVENT_RESUME ? (int64_t)call->saved : call->result;
    event->details = call->details;
    __atomic_store_n(&slot->head, slot->head + 1, __ATOMIC_RELEASE);
}

/* A persistent request moves its bytes each time that it is started. */
static inline void count_bytes_of(struct site *site, const struct open_call *call)
{
    const struct mpi_signature *mpi = &interposer_state.functions[call->function].mpi;
    if (mpi->traits & MPI_TRAIT_PERSISTENT)
        return;
    if (call->details.bytes >= 0)
        site->bytes += call->details.bytes;
    else
        site->unsized += mpi->places[MPI_ARG_TYPE] || mpi->places[MPI_ARG_TYPES] ||
                         mpi->role == MPI_ROLE_START || mpi->traits & MPI_TRAIT_UNSIZED;
}

static inline void end_call(struct slot *slot, enum event_kind kind, uint64_t stamp)
{
    const struct open_call *call = &slot->calls[slot->depth - 1];
    if (call->mode >= MODE_COUNT && kind != EVENT_FORGET && kind != EVENT_PARK) {
        struct site *site = &slot->sites[call->site];
        uint64_t ticks = stamp > call->start ? stamp - call->start : 0;
        site->ticks += ticks;
        site->shortest = ticks < site->shortest ? ticks : site->shortest;
        site->longest = ticks > site->longest ? ticks : site->longest;
        count_bytes_of(site, call);
    }
    if (call->mode == MODE_LOG) {
        make_room(slot);
        log_event(slot, kind, call, stamp);
    }
    slot->depth--;
}

/* Returns the level's slot, which may be NULL. */
static inline struct slot *become_busy(uint32_t level, const void *saved)
{
    this_thread.level = level + 1;
    STAY_IN_ORDER();
    this_thread.busy_calls[level] = (uint64_t)saved;
    return this_thread.slots[level];
}

static inline void become_idle(uint32_t level)
{
    STAY_IN_ORDER();
    this_thread.level = level;
}

/* The C function inside a binding has the arguments in a form that we can read. */
static void begin_inner_call(struct slot *slot, struct open_call *call, struct saved_call *saved)
{
    struct open_call *binding = call - 1;
    call->site = binding->site;
    call->start = binding->start;
    call->mode = MODE_TRACK;
    call->is_inner = binding->has_inner = true;
    if (!interposer_state.functions[call->function].mpi.role)
        return;
    mpi_enter(slot, call, saved);
    binding->details = call->details;
    if (binding->mode == MODE_LOG) {
        make_room(slot);
        log_event(slot, EVENT_DETAILS, binding, read_clock());
    }
}

static inline void begin_own_call(struct slot *slot, struct open_call *call,
                                  struct saved_call *saved, struct site *site)
{
    call->site = site - slot->sites;
    call->mode = site->mode;
    site->count++;
    if (interposer_state.functions[call->function].mpi.role)
        mpi_enter(slot, call, saved);
    if (call->mode == MODE_LOG)
        make_room(slot);
    call->start = read_clock();
    if (call->mode == MODE_LOG)
        log_event(slot, EVENT_ENTER, call, call->start);
}

static inline struct kept_call *kept_call_of(struct saved_call *saved)
{
    return (struct kept_call *)((char *)saved - KEPT_CALL_SIZE);
}

/* Its requests and statuses are in the slot, which the next calls will use. */
__attribute__((cold)) static void park_call(struct slot *slot)
{
    const struct open_call *call = &slot->calls[slot->depth - 1];
    if (call->is_decoded)
        interposer_state.messages.flags.has_overflowed = true;
    end_call(slot, EVENT_PARK, read_clock());
}

/* Stacks grow down, so a call that lies no higher than a new one is not around it. A pile of calls
 * as deep as the slot allows is more likely one of many stacks than a recursion. */
static inline void park_calls_on_other_stacks(struct slot *slot, const struct saved_call *saved)
{
    while (slot->depth && slot->calls[slot->depth - 1].saved <= (uint64_t)saved)
        park_call(slot);
    if (slot->depth == DEPTH_LIMIT && saved->return_address != (uint64_t)interposer_return)
        while (slot->depth)
            park_call(slot);
}

/* Returns how much of the stack the call needs, or -1 if it is not followed. */
static inline int64_t begin_call(struct slot *slot, struct saved_call *saved, uint32_t index)
{
    const struct stubbed_function *function = &interposer_state.functions[index];
    park_calls_on_other_stacks(slot, saved);
    struct open_call *call = &slot->calls[slot->depth];
    const struct open_call *outer = slot->depth ? call - 1 : NULL;
    const struct stubbed_function *caller =
        outer ? &interposer_state.functions[outer->function] : NULL;
    /* A traced function has jumped here in place of returning, so it is the caller. */
    bool is_tail_call = outer && saved->return_address == (uint64_t)interposer_return;
    uint64_t address = is_tail_call ? caller->target + 1 : saved->return_address;
    struct site *site = find_site(slot, address, index, saved);
    if (!site)
        return -1;
    bool is_inner = outer && caller->treatment == TREAT_BINDING && caller->name == function->name &&
                    !outer->has_inner;
    if (is_inner ? function->treatment == TREAT_BINDING : site->mode == MODE_PASS)
        return -1;
    if (slot->depth == DEPTH_LIMIT) {
        consult(TELL_LOSS, LOSS_TOO_DEEP, 0, 0, 0);
        return -1;
    }
    call->saved = (uint64_t)saved;
    call->process = slot->process;
    call->function = index;
    call->is_inner = call->has_inner = call->is_decoded = false;
    call->result = UNKNOWN;
    call->waited_start = call->waited_end = outer ? outer->waited_end : 0;
    call->details = no_details;
    if (is_inner)
        begin_inner_call(slot, call, saved);
    else
        begin_own_call(slot, call, saved, site);
    /* Release: the tracer reads the open calls of a thread that runs. */
    __atomic_store_n(&slot->depth, slot->depth + 1, __ATOMIC_RELEASE);
    kept_call_of(saved)->call = *call;
    kept_call_of(saved)->address = address;
    if (function->treatment == TREAT_ENTRY || function->treatment == TREAT_LONGJMP) {
        end_call(slot, EVENT_FORGET, call->start);
        return -1;
    }
    /* Our own frame holds just the copy that was made for the caller. */
    return is_tail_call ? (int64_t)((outer->saved - (uint64_t)saved->stack_arguments) & -16)
                        : site->stack_bytes;
}

/* Ends the calls whose frames lie below the stack pointer that a longjmp goes to. */
__attribute__((cold)) static void jump_out(struct saved_call *saved, uint64_t stack_pointer)
{
    for (uint32_t level = this_thread.level; level < LEVEL_LIMIT; level--) {
        struct slot *slot = become_busy(level, saved);
        while (slot && slot->depth && slot->calls[slot->depth - 1].saved < stack_pointer)
            end_call(slot, EVENT_JUMP, read_clock());
        become_idle(level);
        if (level == 0 || this_thread.busy_calls[level - 1] >= stack_pointer)
            return;
        messages_release_lock();
    }
}

static uint64_t behind_stub(uint64_t address)
{
    uint64_t offset = address - (uint64_t)interposer_stubs;
    bool is_stub = offset < FUNCTION_LIMIT * FUNCTION_STUB_SIZE && offset % FUNCTION_STUB_SIZE == 0;
    return is_stub ? interposer_state.functions[offset / FUNCTION_STUB_SIZE].target : address;
}

__attribute__((cold)) static struct onward resolve(struct saved_call *saved, uint32_t index)
{
    struct stubbed_function *resolver = &interposer_state.functions[index];
    resolver[1].target = ((uint64_t(*)(uint64_t, uint64_t))resolver->target)(saved->arguments[0],
                                                                             saved->arguments[1]);
    return return_at_once(saved, (uint64_t)interposer_stubs + (index + 1) * FUNCTION_STUB_SIZE);
}

struct onward interposer_enter(struct saved_call *saved, uint32_t index)
{
    const struct stubbed_function *function = &interposer_state.functions[index];
    struct onward onward = {function->target, -1};
    if (function->treatment == TREAT_RESOLVER)
        return resolve(saved, index);
    if (function->treatment == TREAT_DLADDR)
        saved->arguments[0] = behind_stub(saved->arguments[0]);
    if (!thread_storage_is_ready() || this_thread.is_muted)
        return onward;
    uint32_t level = this_thread.level;
    if (level == LEVEL_LIMIT) {
        consult(TELL_LOSS, LOSS_TOO_DEEP, 0, 0, 0);
    } else if (function->mode != MODE_PASS) {
        struct slot *slot = become_busy(level, saved);
        if (slot || (slot = attach_slot(level)))
            onward.stack_bytes = begin_call(slot, saved, index);
        become_idle(level);
    }
    if (function->treatment == TREAT_LONGJMP)
        jump_out(saved, jump_buffer_stack_pointer((const uint64_t *)saved->arguments[0],
                                                  interposer_state.settings.pointer_guard));
    return onward;
}

static inline void finish_call(struct slot *slot, struct saved_call *saved, uint64_t stamp)
{
    struct open_call *call = &slot->calls[slot->depth - 1];
    const struct stubbed_function *function = &interposer_state.functions[call->function];
    if (function->treatment != TREAT_BINDING)
        call->result = (int64_t)saved->result;
    if (function->mpi.role)
        mpi_leave(slot, call, saved);
    slot->progress += !function->is_of_mpi;
    if (call->is_inner) {
        call[-1].details = call->details;
        call[-1].result = call->result;
    }
    end_call(slot, EVENT_RETURN, stamp);
}

/* Makes a call from the frame's copy the innermost. A forked child did not make its parent's. */
__attribute__((cold)) static bool resume_call(struct slot *slot, struct saved_call *saved)
{
    const struct kept_call *kept = kept_call_of(saved);
    if (kept->call.process != slot->process || kept->call.is_inner)
        return false;
    struct site *site = find_site(slot, kept->address, kept->call.function, saved);
    if (!site)
        return false;
    while (slot->depth == DEPTH_LIMIT)
        park_call(slot);
    struct open_call *call = &slot->calls[slot->depth++];
    *call = kept->call;
    call->site = site - slot->sites;
    call->waited_start = call->waited_end = 0;
    interposer_state.messages.flags.has_overflowed |= call->is_decoded;
    if (call->mode == MODE_LOG) {
        make_room(slot);
        log_event(slot, EVENT_RESUME, call, read_clock());
    }
    return true;
}

void interposer_leave(struct saved_call *saved)
{
    uint32_t level = this_thread.level;
    if (level == LEVEL_LIMIT || this_thread.is_muted)
        return;
    struct slot *slot = become_busy(level, saved);
    /* After a fork or a switch of stacks, the call is not the innermost one, or not there. */
    uint32_t depth = slot ? slot->depth : 0;
    while (depth && (slot->calls[depth - 1].saved != (uint64_t)saved ||
                     slot->calls[depth - 1].start != kept_call_of(saved)->call.start))
        depth--;
    while (depth && slot->depth > depth)
        park_call(slot);
    if (depth || ((slot || (slot = attach_slot(level))) && resume_call(slot, saved)))
        finish_call(slot, saved, slot->calls[slot->depth - 1].is_inner ? 0 : read_clock());
    become_idle(level);
}

/* An exception, or a thread's cancellation, is passing through the interposer's frame. */
int interposer_personality(int version, int actions)
{
    (void)version;
    uint32_t level = this_thread.level;
    if (actions & _UA_CLEANUP_PHASE && level < LEVEL_LIMIT) {
        struct slot *slot = become_busy(level, __builtin_frame_address(0));
        if (slot && slot->depth)
            end_call(slot, EVENT_ABANDON, read_clock());
        become_idle(level);
    }
    return _URC_CONTINUE_UNWIND;
}
