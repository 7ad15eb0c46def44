/* How an io_uring is made, mapped, given files, and let go. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "tracer/events/uring_state.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/descriptors.h"

enum { /* newer than the headers that we may be built with */
    SETUP_LARGE_SUBMISSIONS = 1 << 10,
    SETUP_LARGE_COMPLETIONS = 1 << 11,
    SETUP_OWN_MEMORY = 1 << 14,
    SETUP_INDEX_ONLY = 1 << 15,
    SETUP_NO_ARRAY = 1 << 16,
    SETUP_KNOWN = (1 << 18) - 1,
    REGISTER_FILES = 2,
    UNREGISTER_FILES = 3,
    UPDATE_FILES = 6,
    REGISTER_TAGGED_FILES = 13,
    UPDATE_TAGGED_FILES = 14,
    REGISTER_RINGS = 20,
    UNREGISTER_RINGS = 21,
    RESIZE = 33,
    KEEP_SLOT = -2,
    SLOTS_MAX = 1 << 20,
    RING_INDEXES = 16,
    ENTRIES_MAX = 65536,
};

/* How the arguments of most registrations start. */
struct registration {
    uint32_t number, flags;
    uint64_t data, other_data;
};

/* The last member of either set of offsets, which older headers call reserved. */
static uint64_t own_memory(const void *offsets, size_t size)
{
    return ((const uint64_t *)offsets)[size / sizeof(uint64_t) - 1];
}

static void take_parameters(struct uring *uring, const struct io_uring_params *given)
{
    struct uring_layout *layout = &uring->layout;
    bool has_own_memory = given->flags & SETUP_OWN_MEMORY;
    *layout = (struct uring_layout){
        .rings = has_own_memory ? own_memory(&given->cq_off, sizeof given->cq_off) : 0,
        .submissions = has_own_memory ? own_memory(&given->sq_off, sizeof given->sq_off) : 0,
        .sq_head = given->sq_off.head,
        .sq_tail = given->sq_off.tail,
        .cq_head = given->cq_off.head,
        .cq_tail = given->cq_off.tail,
        .completions = given->cq_off.cqes,
        .sq_array = given->flags & SETUP_NO_ARRAY ? 0 : given->sq_off.array,
        .sq_entries = given->sq_entries,
        .cq_entries = given->cq_entries,
        .submission_size = sizeof(struct submission) << !!(given->flags & SETUP_LARGE_SUBMISSIONS),
        .completion_size = sizeof(struct completion) << !!(given->flags & SETUP_LARGE_COMPLETIONS),
    };
    uring->sizes_at = given->sq_off.ring_entries;
    uring->is_opaque |= given->flags & ~SETUP_KNOWN || __builtin_popcount(given->sq_entries) != 1 ||
                        __builtin_popcount(given->cq_entries) != 1 ||
                        (given->sq_entries | given->cq_entries) >= 2 * ENTRIES_MAX ||
                        given->sq_off.ring_entries + sizeof(uint32_t) != given->cq_off.ring_entries;
}

/* Their last completions must be read before the app unmaps them. */
static void publish_changes(struct observer *observer)
{
    struct address_filter *filter = &observer->watch.urings;
    *filter = (struct address_filter){0};
    for (size_t i = 0; i < observer->urings.count; i++) {
        const struct uring_layout *layout = &observer->urings.all[i]->layout;
        if (layout->rings)
            address_filter_set(filter, address_filter_place(layout->rings), true);
    }
    observer->watch_is_stale = observer->urings.views_are_stale = true;
}

static void set_index(struct actor *actor, uint32_t index, struct open_file *file)
{
    if (!actor->registered_rings)
        actor->registered_rings = fd_table_create();
    if (index < RING_INDEXES)
        fd_table_install(actor->registered_rings, (int)index, file);
}

void uring_setup_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    struct io_uring_params given;
    if (ending != CALL_RETURNED || actor->raw.result < 0 ||
        !app_memory_read(actor->tid, actor->raw.arguments[1], &given, sizeof given))
        return;
    if (!observer->plans[SYSCALL_io_uring_enter].selected)
        blind_spots_note(&observer->blind_spots, actor->account, NOTE_IO_URING,
                         text_of(actor->account->program));
    uring_close_unused(observer);
    struct uring *uring = allocate(sizeof *uring);
    *uring = (struct uring){.observer = observer,
                            .file = open_file_create(text_of("anon_inode:[io_uring]"), O_RDWR),
                            .id = ++observer->urings.last_id,
                            .is_polled = given.flags & IORING_SETUP_SQPOLL,
                            .is_opaque = !(given.features & IORING_FEAT_SINGLE_MMAP),
                            .slots = fd_table_create(),
                            .queue = {.settle = uring_request_settle},
                            .user = actor->account,
                            .user_tid = actor->tid};
    uring->file->uring = uring;
    uring->file->kind = FILE_TRAFFIC;
    uring->file->is_probed = true;
    take_parameters(uring, &given);
    if (given.flags & SETUP_INDEX_ONLY)
        set_index(actor, (uint32_t)actor->raw.result, uring->file);
    else
        fd_table_install(actor->files, (int)actor->raw.result, uring->file);
    ARRAY_APPEND(observer->urings.all, observer->urings.count, uring);
    publish_changes(observer);
}

void uring_notice_mapping(struct observer *observer, const struct actor *actor, struct uring *uring)
{
    uint64_t part = actor->raw.arguments[5];
    if (part == IORING_OFF_SQ_RING)
        uring->layout.rings = actor->raw.result;
    else if (part == IORING_OFF_SQES)
        uring->layout.submissions = actor->raw.result;
    publish_changes(observer);
}

void urings_before_unmapping(struct observer *observer, const struct actor *actor)
{
    const uint64_t *arguments = actor->raw.arguments;
    for (size_t i = 0; i < observer->urings.count; i++) {
        struct uring *uring = observer->urings.all[i];
        if (uring->layout.rings - arguments[0] >= arguments[1])
            continue;
        observer->urings.views_are_stale = true;
        if (actor->raw.stopped)
            uring_look_now(uring, actor->tid, actor->raw.start);
    }
}

struct uring *uring_of_call(const struct actor *actor, bool by_index)
{
    const struct open_file *file = actor->call.files[0];
    if (by_index)
        file = actor->registered_rings
                   ? fd_table_get(actor->registered_rings, (int)actor->raw.arguments[0])
                   : NULL;
    return file ? file->uring : NULL;
}

void uring_learn_position(struct actor *actor, struct open_file *file, int fd)
{
    if (!file || open_file_hint(file) != HINT_ASK_ONCE || file->movers || !actor->raw.stopped)
        return;
    mode_t type = descriptor_type(actor->tid, fd);
    file->kind = S_ISREG(type) || S_ISBLK(type)                ? FILE_SEEKABLE
                 : descriptor_is_memory_device(actor->tid, fd) ? FILE_DEVICE
                                                               : FILE_STREAM;
    if (file->position == UNKNOWN)
        file->position = descriptor_position(actor->tid, fd);
    fd_table_publish_hint(actor->files, fd);
}

void uring_fill_slots(struct uring *uring, struct actor *actor, uint64_t first, uint64_t address,
                      uint64_t count)
{
    count = first < SLOTS_MAX && count <= SLOTS_MAX ? count : 0;
    struct text copy = app_memory_copy(actor->tid, address, count * sizeof(int32_t));
    const int32_t *fds = (const int32_t *)copy.data;
    for (uint64_t i = 0; i < count; i++) {
        if (fds && fds[i] == KEEP_SLOT)
            continue;
        struct open_file *file = fds ? observer_find_file(uring->observer, actor, fds[i]) : NULL;
        uring_learn_position(actor, file, fds ? fds[i] : -1);
        fd_table_install(uring->slots, (int)(first + i), file);
        open_file_release(file);
    }
    free((char *)copy.data);
}

static void register_rings(struct observer *observer, struct actor *actor, bool adds)
{
    struct registration entry;
    const size_t size = offsetof(struct registration, other_data);
    for (int64_t i = 0;
         i < actor->raw.result && i < RING_INDEXES &&
         app_memory_read(actor->tid, actor->raw.arguments[2] + i * size, &entry, size);
         i++)
        set_index(actor, entry.number, adds ? fd_table_get(actor->files, (int)entry.data) : NULL);
    observer->urings.views_are_stale = true;
}

static void register_files(struct uring *uring, struct actor *actor, uint32_t operation)
{
    const uint64_t *arguments = actor->raw.arguments;
    struct registration given = {0};
    bool updates = operation == UPDATE_FILES || operation == UPDATE_TAGGED_FILES;
    if (updates || operation == REGISTER_TAGGED_FILES)
        app_memory_read(actor->tid, arguments[2], &given,
                        updates ? offsetof(struct registration, other_data) : sizeof given);
    if (updates) {
        uring_fill_slots(uring, actor, given.number, given.data, actor->raw.result);
    } else if (operation == REGISTER_FILES) {
        uring_fill_slots(uring, actor, 0, arguments[2], (uint32_t)arguments[3]);
    } else if (operation == REGISTER_TAGGED_FILES && given.other_data) {
        uring_fill_slots(uring, actor, 0, given.other_data, given.number);
    } else if (operation == UNREGISTER_FILES) {
        fd_table_release(uring->slots);
        uring->slots = fd_table_create();
    }
}

static struct uring *registering_uring(const struct actor *actor)
{
    return uring_of_call(actor, actor->raw.arguments[1] & REGISTER_BY_INDEX);
}

void uring_register_enter(struct observer *observer, struct actor *actor)
{
    (void)observer;
    struct uring *uring = registering_uring(actor);
    if (uring)
        uring_look_now(uring, actor->tid, actor->raw.start);
}

void uring_register_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    uint32_t operation = (uint32_t)actor->raw.arguments[1] & ~REGISTER_BY_INDEX;
    struct uring *uring = registering_uring(actor);
    struct io_uring_params given;
    if (ending != CALL_RETURNED || actor->raw.result < 0 || !uring)
        return;
    if (operation == REGISTER_RINGS || operation == UNREGISTER_RINGS) {
        register_rings(observer, actor, operation == REGISTER_RINGS);
    } else if (operation != RESIZE) {
        register_files(uring, actor, operation);
    } else if (app_memory_read(actor->tid, actor->raw.arguments[2], &given, sizeof given)) {
        uring_deliver_all(uring);
        free(uring->unreaped);
        uring->unreaped = NULL;
        take_parameters(uring, &given);
        publish_changes(observer);
    }
}

static void destroy_uring(struct uring *uring)
{
    uring_deliver_all(uring);
    request_queue_clear(&uring->queue);
    free(uring->unreaped);
    uring_count_unread(uring);
    uring_report_misses(uring);
    uring->file->uring = NULL;
    open_file_release(uring->file);
    fd_table_release(uring->slots);
    free(uring);
}

void uring_close_unused(struct observer *observer)
{
    struct urings *urings = &observer->urings;
    size_t count = urings->count;
    for (size_t i = count; i-- > 0;) {
        if (urings->all[i]->file->references == 1) {
            destroy_uring(urings->all[i]);
            urings->all[i] = urings->all[--urings->count];
        }
    }
    if (urings->count < count)
        publish_changes(observer);
}

void urings_release(struct urings *urings)
{
    while (urings->count)
        destroy_uring(urings->all[--urings->count]);
    free(urings->all);
    for (struct uring_request *request; (request = urings->spare_requests); free(request)) {
        urings->spare_requests = request->next_spare;
        buffer_release(&request->actor.call.path);
        buffer_release(&request->actor.call.new_path);
    }
}
