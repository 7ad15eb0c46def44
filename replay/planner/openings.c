/* The descriptors of each process. Copies of one share a slot. A process that inherits one opens
 * the file anew, if it ever uses it. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "filters/syscall.h"
#include "replay/planner/state.h"

enum {
    CLOSE_RANGE_ONLY_MARKS = 4 /* CLOSE_RANGE_CLOEXEC */
};

static uint64_t key_of(const struct call_record *record, int64_t fd)
{
    return (uint32_t)fd | (uint64_t)(record->flags & CALL_USES_SLOT) << 32;
}

static uint64_t identity_of(const struct job_call *call)
{
    const struct call_record *record = call->record;
    return record->file > 0 ? (uint64_t)record->file
                            : hash_bytes(0, record->path.data, record->path.size);
}

static void free_slot(struct thread *thread, uint32_t slot)
{
    if (thread->free_slot_count == thread->free_slot_room)
        thread->free_slots = reallocate(thread->free_slots, (thread->free_slot_room += 16) *
                                                                sizeof *thread->free_slots);
    thread->free_slots[thread->free_slot_count++] = slot;
}

static uint32_t take_slot(struct thread *thread)
{
    return thread->free_slot_count ? thread->free_slots[--thread->free_slot_count]
                                   : ++thread->process->slots;
}

static void add_close(struct job_call *call, struct opening *opening)
{
    struct track *track = call_begin(call);
    track_wait(track, opening->opened, FOR_ORDER, call->span.first);
    crowd_await(&opening->users, track, EVERYWHERE, FOR_ORDER, call->span);
    call->step = (struct step){DO_CLOSE, .slot = opening->slot};
    struct mark mark = call_add_step(call);
    if (opening->has_locked)
        crowd_add(&opening->content->lockers, &call->planner->tracks, mark, EVERYWHERE);
    free_slot(call->thread, opening->slot);
}

static bool is_last_of_unnamed(const struct opening *opening)
{
    const struct content *content = opening->content;
    return content && content->is_unnamed &&
           content->holders == 1U + !!content->name + !!content->other_name;
}

/* Without a call, the process's end closes it. */
static void let_go(struct planner *planner, struct job_call *call, struct opening *opening)
{
    if (!opening || --opening->descriptors)
        return;
    if (opening->slot && call)
        add_close(call, opening);
    if (call && is_last_of_unnamed(opening)) {
        struct job_call removal = *call;
        removal.span.first = removal.span.last;
        plan_end_of_unnamed(&removal, opening->content);
        call->thread = removal.thread;
    }
    if (opening->content)
        content_let_go(&planner->contents, opening->content);
    crowd_release(&opening->users);
    free(opening);
}

/* For a descriptor that went without a close of its own, which so takes no time. */
static void drop(struct job_call *call, uint64_t key)
{
    struct job_call closing = *call;
    closing.span.last = closing.span.first;
    let_go(call->planner, &closing, int_map_remove(&call->process->openings, key));
    call->thread = closing.thread;
}

static struct opening *enter(struct process *process, uint64_t key, struct opening opening)
{
    opening.descriptors = 1;
    if (opening.content)
        opening.content->holders++;
    struct opening *copy = copy_bytes(&opening, sizeof opening);
    int_map_put(&process->openings, key, copy);
    return copy;
}

void openings_inherit(struct process *child, const struct process *parent)
{
    size_t cursor = 0;
    uint64_t key;
    for (const struct opening *opening;
         (opening = int_map_next_key(&parent->openings, &cursor, &key));)
        if (opening->content)
            enter(child, key,
                  (struct opening){opening->content, opening->identity, .flags = opening->flags,
                                   .position = opening->position});
}

struct opening *opening_create(struct job_call *call, struct content *content, int64_t flags)
{
    uint64_t key = key_of(call->record, call->record->fd);
    if (content) /* the old descriptor may be its last holder */
        content->holders++;
    drop(call, key);
    struct opening *opening =
        enter(call->process, key, (struct opening){content, identity_of(call), .flags = flags});
    if (!content)
        return opening;
    content->holders--;
    if (call->step.action == DO_OPEN) {
        call_begin(call);
        call->step.slot = opening->slot = take_slot(call->thread);
    }
    return opening;
}

struct opening *opening_of(struct job_call *call)
{
    struct opening *opening =
        int_map_get(&call->process->openings, key_of(call->record, call->record->fd));
    if (!opening || opening->identity != identity_of(call)) {
        struct name *name = call_find_name(call, false);
        opening = opening_create(
            call, name ? call_content_of(call, call_ensure_present(call, name)) : NULL, O_RDWR);
    }
    return opening->content ? opening : NULL;
}

/* One that has lost its name cannot be opened again, so the process gets a file of its own. */
static struct name *name_to_open(struct job_call *call, struct opening *opening)
{
    if (opening->content->name)
        return opening->content->name;
    struct names *names = &call->planner->names;
    struct name *name =
        call_ensure_present(call, names_invent(names, names->top, text_of("unnamed")));
    content_let_go(&call->planner->contents, opening->content);
    (opening->content = call_content_of(call, name))->holders++;
    return name;
}

void opening_prepare(struct job_call *call, struct opening *opening)
{
    struct track *track = call_begin(call);
    if (!opening->slot) {
        struct name *name = name_to_open(call, opening);
        opening->slot = take_slot(call->thread);
        name_await(call, name, false);
        struct step step = {DO_OPEN, .slot = opening->slot,
                            .flags = opening->flags & ~(O_CREAT | O_EXCL | O_TRUNC),
                            .path = name_path(name, &call->planner->path)};
        opening->opened =
            track_add(track, &step, (struct interval){call->span.first, call->span.first});
        name_note_use(call, name, opening->opened, false);
    }
    track_wait(track, opening->opened, FOR_INPUT, call->span.first);
    call->step.slot = opening->slot;
}

void opening_note_use(struct job_call *call, struct opening *opening, struct mark mark)
{
    crowd_add(&opening->users, &call->planner->tracks, mark, EVERYWHERE);
}

static void copy_descriptor(struct job_call *call)
{
    const struct call_record *record = call->record;
    uint64_t old = (uint32_t)record->arguments[0], new = (uint32_t)record->result;
    if (old == new)
        return;
    drop(call, new);
    struct opening *opening = int_map_get(&call->process->openings, old);
    if (opening) {
        opening->descriptors++;
        int_map_put(&call->process->openings, new, opening);
    }
}

static void close_range_of(struct job_call *call)
{
    const int64_t *arguments = call->record->arguments;
    uint64_t *keys = NULL, key;
    size_t count = 0, cursor = 0;
    while (int_map_next_key(&call->process->openings, &cursor, &key))
        if (key >= (uint32_t)arguments[0] && key <= (uint32_t)arguments[1])
            ARRAY_APPEND(keys, count, key);
    for (size_t i = 0; i < count; i++)
        drop(call, keys[i]);
    free(keys);
}

bool openings_follow(struct job_call *call)
{
    const struct call_record *record = call->record;
    int role = syscall_row(record->number)->role;
    if (role == ROLE_FCNTL &&
        (record->arguments[1] == F_DUPFD || record->arguments[1] == F_DUPFD_CLOEXEC))
        role = ROLE_DUP;
    if (role == ROLE_CLOSE)
        let_go(call->planner, call,
               int_map_remove(&call->process->openings, key_of(record, record->fd)));
    else if (role == ROLE_DUP && record->result >= 0)
        copy_descriptor(call);
    else if (role == ROLE_CLOSE_RANGE && !record->result &&
             !(record->arguments[2] & CLOSE_RANGE_ONLY_MARKS))
        close_range_of(call);
    return role == ROLE_CLOSE || role == ROLE_DUP || role == ROLE_CLOSE_RANGE;
}

void openings_close_all(struct process *process, int64_t time)
{
    /* Another process may be waiting for a lock that this one holds to its end. */
    struct job_call closing = {process->planner, process, process->recent_thread,
                               .span = {time, time}};
    INT_MAP_FOR_EACH (struct opening, opening, &process->openings)
        let_go(process->planner,
               opening->has_locked || is_last_of_unnamed(opening) ? &closing : NULL, opening);
    int_map_clear(&process->openings, NULL);
}
