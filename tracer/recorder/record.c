/* The two halves of the recorder, before a call and after it. Either may be cut off at any
 * instruction, so all that counts is the one store that it returns. */
#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>

#include "filters/arch/native.h"
#include "tracer/recorder/recorder.h"

enum {
    PLAIN_ARGUMENTS = 4
};

static const struct commit to_tracer = {NULL, 0};

static uint64_t row_number(uint64_t native)
{
    return native < SYSCALL_LIMIT ? (uint64_t)syscall_from_native((int)native) : native;
}

static const struct recorder_rule *rule_of(uint64_t number)
{
    return (const struct recorder_rule *)(RECORDER_ADDRESS + RECORDER_CODE_SIZE) + number;
}

static uint64_t read_clock(const struct ring *ring)
{
    if (ring->uses_cycles)
        return read_cycles();
    struct timespec now = {0};
    recorder_call(SYS_clock_gettime, CLOCK_MONOTONIC, (uint64_t)&now, 0, 0, 0);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static struct recorded_call call_of(struct ring *ring, uint64_t number, uint64_t head)
{
    return (struct recorded_call){ring, rule_of(number), saved_registers_of(ring)->arguments,
                                  (struct ring_record *)(ring->records + head)};
}

static bool is_guarded(uint64_t start, uint64_t size)
{
    const struct guarded_range *range = (const void *)(RECORDER_ADDRESS + RECORDER_GUARDS_OFFSET);
    for (; range->end; range++)
        if (start < range->end && (start >= range->start || size > range->start - start))
            return true;
    return false;
}

/* As install_guard decides it. */
static bool touches_our_memory(const struct recorded_call *call, uint64_t number)
{
    const uint64_t *arguments = call->arguments;
    for (int i = 0; i < RING_READABLE_PAGES; i++)
        ((volatile uint64_t *)call->ring->readable_pages)[i] = 0;
    if (call->rule->arguments[1] != ARG_SIZE ||
        (call->rule->role == ROLE_MAP && !(arguments[3] & MAP_FIXED)))
        return false;
    return is_guarded(arguments[0], arguments[1]) ||
           (number == SYSCALL_mremap && arguments[3] & MREMAP_FIXED &&
            is_guarded(arguments[4], arguments[2]));
}

static bool is_watched_mapping(const struct recorded_call *call)
{
    const struct mapping_watch *watch = &call->ring->watch;
    const uint64_t *arguments = call->arguments;
    bool is_large = arguments[1] >= watch->least_size;
    if (call->rule->role == ROLE_MAP && is_large && mapping_may_hold_data(arguments))
        return true;
    return (is_large && address_filter_has(&watch->files, arguments[0])) ||
           address_filter_has(&watch->urings, arguments[0]);
}

static bool asks_about_lock(const struct recorded_call *call)
{
    int command = (int)call->arguments[1];
    return call->rule->role == ROLE_FCNTL && (command == F_GETLK || command == F_OFD_GETLK);
}

__attribute__((noinline)) static struct commit before_any_call(struct ring *ring)
{
    uint64_t number = row_number(saved_registers_of(ring)->number), head = ring->head;
    const struct recorded_call call = call_of(ring, number, head);
    const struct recorder_rule *rule = call.rule;
    if (number >= SYSCALL_LIMIT || rule->action == ACTION_STOP ||
        (rule->traits & TRAIT_MEMORY && touches_our_memory(&call, number)) ||
        ((rule->role == ROLE_MAP || rule->role == ROLE_REMAP) && is_watched_mapping(&call)))
        return to_tracer;
    ring->hint = ring->second_hint = HINT_QUIET;
    if (rule->action == ACTION_COUNT) {
        ring->is_counted = true;
        ring->last_asked.end = 0;
        ring->counted_start = rule->traits & TRAIT_FRAGILE ? read_clock(ring) : 0;
        return (struct commit){&ring->counts[number], ring->counts[number] + 1};
    }
    if (!ring_has_room(ring, head, rule->room))
        return to_tracer;
    struct ring_record *record = call.record;
    record->number = number;
    if (!descriptors_before(&call))
        return to_tracer;
    record->size = sizeof *record;
    record->memory_mask = 0;
#pragma GCC unroll 6
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        record->arguments[i] = call.arguments[i];
    ring->has_read_pointers = false;
    if (asks_about_lock(&call) && !copy_lock_question(&call))
        return to_tracer;
    if (rule->role == ROLE_AIO_SUBMIT && !copy_requests(&call))
        return to_tracer;
    if (rule->role == ROLE_URING_ENTER && !uring_before(&call))
        return to_tracer;
    record->start = read_clock(ring);
    positions_before(&call);
    return (struct commit){&ring->pending, head + 1};
}

/* Plain reads and writes are most calls, so both halves first try a short way for them. */
struct commit recorder_before(struct ring *ring, uint64_t native, uint32_t first_argument)
{
    uint64_t head = ring->head, number = row_number(native);
    ring->is_plain = number < SYSCALL_LIMIT && first_argument < FD_HINT_COUNT &&
                     ring->uses_cycles && ring_has_room(ring, head, sizeof(struct ring_record)) &&
                     rule_of(number)->plain_hints >> (*hint_of(ring, first_argument) & 15) & 1;
    if (!ring->is_plain)
        return before_any_call(ring);
    struct ring_record *record = (struct ring_record *)(ring->records + head);
    record->start = read_cycles();
    record->size = sizeof *record;
    record->number = number;
    record->memory_mask = 0;
    record->position_before = record->position_after = UNKNOWN;
#pragma GCC unroll 4
    for (int i = 0; i < PLAIN_ARGUMENTS; i++)
        record->arguments[i] = saved_registers_of(ring)->arguments[i];
    ring->hint = ring->second_hint = HINT_QUIET;
    ring->is_set_apart = *hint_of(ring, first_argument) & HINT_SET_APART;
    return (struct commit){&ring->pending, head + 1};
}

static bool copy_outcome(const struct recorded_call *call)
{
    int role = call->rule->role;
    if (role == ROLE_OPEN && call->ring->result >= 0)
        probe_opened_file(call);
    if (role == ROLE_AIO_REAP)
        return copy_completions(call);
    return role != ROLE_WRITE || copy_output(call);
}

/* Otherwise the tracer takes its stack, and must not count that in the call's time. */
static inline bool is_passed_over(struct ring *ring, const struct recorder_rule *rule,
                                  const struct ring_record *record)
{
    uint64_t bytes = role_moves_data(rule->role) && record->result > 0 ? record->result : 0;
    if (meter_passes(&ring->meter, bytes, record->end - record->start))
        return true;
    ring->sampled_end = record->end;
    return false;
}

__attribute__((noinline)) static struct commit after_any_call(struct ring *ring)
{
    uint64_t head = ring->head;
    const struct recorded_call call =
        call_of(ring, row_number(saved_registers_of(ring)->number), head);
    const struct recorder_rule *rule = call.rule;
    ring->has_read_pointers = ring->result >= 0 && !(rule->traits & TRAIT_SKIPS_PATH);
    ring->is_counted = false;
    if (rule->action == ACTION_COUNT)
        return ended_as_untraced(&call) ? (struct commit){&ring->discarded, 0} : to_tracer;
    struct ring_record *record = call.record;
    if (!ring_has_room(ring, head, rule->room) || !ring_has_room(ring, head, record->size))
        return to_tracer;
    if (rule->role == ROLE_COPY)
        copy_pointed_at(&call);
    /* Asked inside the call's time, so that the model sees any call that races with the asking. */
    positions_after(&call);
    if (rule->role == ROLE_URING_ENTER && !uring_after(&call))
        return to_tracer;
    record->end = read_clock(ring);
    record->result = ring->result;
    if (!ended_as_untraced(&call))
        return to_tracer;
    if (rule->role != ROLE_COPY && rule->memory_mask && !asks_about_lock(&call))
        copy_pointed_at(&call);
    if (rule->is_sampled && !ring->is_set_apart && !is_passed_over(ring, rule, record))
        return to_tracer;
    if (!copy_outcome(&call))
        return to_tracer;
    descriptors_after(&call);
    return (struct commit){&ring->head, head + record->size};
}

struct commit recorder_after(struct ring *ring, int64_t result)
{
    uint64_t head = ring->head;
    if (!ring->is_plain || result < 0 ||
        (uint64_t)result != saved_registers_of(ring)->arguments[2] ||
        !ring_has_room(ring, head, sizeof(struct ring_record)))
        return after_any_call(ring);
    struct ring_record *record = (struct ring_record *)(ring->records + head);
    record->end = read_cycles();
    record->result = result;
    if (!ring->is_set_apart && !meter_passes(&ring->meter, result, record->end - record->start)) {
        ring->sampled_end = record->end;
        return to_tracer;
    }
    return (struct commit){&ring->head, head + sizeof *record};
}
