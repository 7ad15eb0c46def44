/* Copies what is new in an io_uring, around the call that enters it. */
#include "tracer/recorder/recorder.h"

enum {
    NO_POSITION = -1,
};

static uint32_t counter_at(const struct uring_layout *layout, uint32_t offset)
{
    return __atomic_load_n((const uint32_t *)(layout->rings + offset), __ATOMIC_ACQUIRE);
}

static bool copy_entry(struct ring *ring, void *copy, uint64_t address, int words)
{
    if (!memory_is_there(ring, address, words * sizeof(uint64_t)))
        return false;
    for (int i = 0; i < words; i++)
        ((uint64_t *)copy)[i] = ((const volatile uint64_t *)address)[i];
    return true;
}

/* A transfer at the file's position needs to know whether the file has one. */
static bool is_plain_request(struct ring *ring, struct submission *request)
{
    bool is_vector = uring_code_is(request->code, AS_VECTOR);
    bool is_transfer = is_vector || uring_code_is(request->code, AS_TRANSFER);
    if (!is_transfer && !uring_code_is(request->code, AS_PLAIN))
        return !uring_code_is(request->code, BY_STOP) && request->code != URING_FILES_UPDATE;
    if (is_vector) {
        ring->has_read_pointers =
            memory_is_there(ring, request->address, request->length * 2 * sizeof(uint64_t));
        request->vector_size = sum_iovec(ring, request->address, request->length);
    }
    if (request->flags & SUBMISSION_USES_SLOT)
        return true;
    uint8_t hint = *hint_of(ring, request->fd) & HINT_MASK;
    return descriptor_is_known(ring, request->fd) &&
           !(is_transfer && request->offset == (uint64_t)NO_POSITION &&
             (hint == HINT_ASK_ONCE || hint == HINT_JUST_OPENED));
}

static bool copy_submission(struct ring *ring, const struct uring_layout *layout, uint32_t place,
                            struct submission *copy)
{
    uint32_t index = place & (layout->sq_entries - 1);
    uint32_t offset = layout->sq_array + index * sizeof index;
    if (layout->sq_array) {
        if (!memory_is_there(ring, layout->rings + offset, sizeof index))
            return false;
        index = counter_at(layout, offset);
    }
    return index < layout->sq_entries &&
           copy_entry(ring, copy, layout->submissions + (uint64_t)index * layout->submission_size,
                      sizeof *copy / sizeof(uint64_t)) &&
           is_plain_request(ring, copy);
}

/* Leaves the view alone: the recorder may yet be cut off, or hand the call to the tracer. */
static bool copy_look(const struct recorded_call *call, const struct uring_view *view, unsigned bit)
{
    struct ring *ring = call->ring;
    const struct uring_layout *layout = &view->layout;
    if (!memory_is_there(ring, layout->rings, layout->completions))
        return false;
    uint32_t first = ring->uring_seen, completed = counter_at(layout, layout->cq_tail) - first;
    uint32_t head = counter_at(layout, layout->sq_head);
    bool submits = bit == REQUEST_BIT && (uint32_t)call->arguments[1] && !view->is_polled;
    completed = view->is_polled ? 0 : completed;
    uint32_t waiting = submits ? counter_at(layout, layout->sq_tail) - head : 0;
    uint64_t size = sizeof(struct uring_look) + completed * sizeof(struct completion) +
                    waiting * sizeof(struct submission);
    if (completed > layout->cq_entries || waiting > layout->sq_entries ||
        !ring_has_room(ring, ring->head, call->record->size + sizeof size + size))
        return false;
    struct uring_look *look = part_begin(call->record);
    *look = (struct uring_look){view->id, head,      counter_at(layout, layout->cq_head),
                                first,    completed, waiting};
    struct completion *completions = (struct completion *)(look + 1);
    for (uint32_t i = 0; i < completed; i++) {
        uint64_t at = (uint64_t)((first + i) & (layout->cq_entries - 1)) * layout->completion_size;
        if (!copy_entry(ring, &completions[i], layout->rings + layout->completions + at, 2))
            return false;
    }
    /* The kernel may have gone round the ring meanwhile. */
    if (completed && counter_at(layout, layout->cq_tail) - first > layout->cq_entries)
        return false;
    for (uint32_t i = 0; i < waiting; i++)
        if (!copy_submission(ring, layout, head + i,
                             (struct submission *)(completions + completed) + i))
            return false;
    ring->uring_seen = first + completed;
    part_end(call->record, bit, size);
    return true;
}

static struct uring_view *view_of(const struct recorded_call *call)
{
    for (int i = 0; i < URING_VIEWS; i++)
        if (call->ring->urings[i].key == uring_key(call->arguments))
            return &call->ring->urings[i];
    return NULL;
}

bool uring_before(const struct recorded_call *call)
{
    const struct uring_view *view = view_of(call);
    call->ring->uring_seen = view ? view->cq_seen : 0;
    return view && copy_look(call, view, REQUEST_BIT);
}

bool uring_after(const struct recorded_call *call)
{
    struct uring_view *view = view_of(call);
    if (!view || !copy_look(call, view, OUTCOME_BIT))
        return false;
    view->cq_seen = call->ring->uring_seen;
    return true;
}
