/* From the paths in a run to the names in a replay, and the order of the calls on one name. */
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "filters/syscall.h"
#include "replay/planner/state.h"

enum {
    CLASSES_KEPT = 1 << 16
};

bool path_is_the_apps(struct job_call *call, struct text path)
{
    struct int_map *classes = &call->planner->classes;
    if (!path_is_absolute(path) || path.size == 1)
        return false;
    uint64_t key = hash_bytes(0, path.data, path.size);
    uintptr_t known = (uintptr_t)int_map_get(classes, key);
    if (!known && classes->count == CLASSES_KEPT)
        int_map_clear(classes, NULL);
    if (!known)
        int_map_put(classes, key,
                    (void *)(known = (uintptr_t)run_path_class(call->planner->run, path) + 1));
    call->process->uses_mpi |= known - 1 == PATH_MPI;
    return known - 1 == PATH_APP;
}

/* A run says where the first path of a call leads, but not the second. */
static void remember_link(struct planner *planner, struct text given, struct text real)
{
    if (!path_is_absolute(given) || text_equal(given, real))
        return;
    struct path_parts from = path_split(given), to = path_split(real);
    if (!text_equal(from.name, to.name))
        return;
    struct string_entry *entry = string_map_enter(&planner->links, from.directory);
    free(entry->value);
    entry->value = copy_bytes(to.directory.data, to.directory.size);
}

static struct text follow_links(struct planner *planner, struct text path)
{
    for (struct text directory = path; planner->links.count && directory.size > 1;) {
        directory = path_split(directory).directory;
        const struct string_entry *entry = string_map_find(&planner->links, directory);
        if (!entry)
            continue;
        struct text rest = path_within(directory, path);
        planner->new_path.size = 0;
        put_string(&planner->new_path, entry->value);
        put_bytes(&planner->new_path, rest.data, rest.size);
        return (struct text){planner->new_path.data, planner->new_path.size};
    }
    return path;
}

struct name *call_find_name(struct job_call *call, bool is_directory)
{
    struct planner *planner = call->planner;
    const struct event *event = call->event;
    uint32_t number =
        call->record->file > 0 ? run_file_of(planner->run, event->stream, event->record) : 0;
    const struct content *known = number ? int_map_get(&planner->contents.by_number, number) : NULL;
    if (known && known->name)
        return known->name;
    struct whereabouts where = number ? run_file_origin(planner->run, number, &planner->scratch)
                                      : run_name_whereabouts(planner->run, event->stream,
                                                             event->record, &planner->scratch);
    if (!path_is_the_apps(call, where.path))
        return NULL;
    remember_link(planner, call->record->path, where.path);
    struct name *name = names_find(&planner->names, where.path, where.store, is_directory);
    if (!name->parent)
        return NULL;
    if (known) /* it has been removed, and is reached through /proc */
        return names_invent(&planner->names, name->parent, text_of(name->text));
    /* Only a run of format 1 opens a link by its own name. */
    return name->is_symlink && (call->record->fd >= 0 || call->step.action == DO_TRUNCATE)
               ? names_beside(&planner->names, name, "target")
               : name;
}

struct name *call_find_new_name(struct job_call *call, const struct name *old)
{
    struct planner *planner = call->planner;
    struct text path = call_new_path(call->record, &planner->scratch);
    if (!path_is_absolute(path))
        return NULL;
    path = follow_links(planner, path);
    if (!old && !path_is_the_apps(call, path))
        return NULL;
    struct name *name =
        names_find(&planner->names, path, old ? old->store : 0, old && old->is_directory);
    return name->parent ? name : NULL;
}

struct content *call_content_of(struct job_call *call, struct name *name)
{
    struct content *content = name->content;
    if (!content)
        content = content_create(name, call->process->place, false);
    if (call->record->file > 0)
        content_set_number(
            &call->planner->contents, content,
            run_file_of(call->planner->run, call->event->stream, call->event->record));
    return content;
}

static void make_input(struct job_call *call, struct name *name)
{
    name->state = NAME_PRESENT;
    content_make_input(&call->planner->contents, content_create(name, call->process->place, true));
}

/* Something that was not traced has made it. It is prepared out of sight, and moved in. */
static struct name *conjure(struct job_call *call, struct name *absent)
{
    struct planner *planner = call->planner;
    struct name *input = names_invent(&planner->names, planner->names.control, text_of("late"));
    make_input(call, input);
    input->store = absent->store;
    name_await(call, absent, true);
    struct step step = {DO_RENAME, .expected = ANY_RESULT, .path = name_path(input, &planner->path),
                        .new_path = name_path(absent, &planner->new_path)};
    struct mark mark =
        track_add(call_begin(call), &step, (struct interval){call->span.first, call->span.first});
    names_exchange(&planner->names, input, absent);
    name_note_use(call, input, mark, true);
    return input;
}

struct name *call_ensure_parent(struct job_call *call, struct name *name)
{
    struct name *parent = call_ensure_present(call, name->parent);
    parent->is_directory |= parent->was_there;
    return parent == name->parent ? name
                                  : names_child(&call->planner->names, parent, text_of(name->text));
}

struct name *call_ensure_present(struct job_call *call, struct name *name)
{
    if (name->state == NAME_PRESENT)
        return name;
    name = call_ensure_parent(call, name);
    if (name->state == NAME_ABSENT)
        return conjure(call, name);
    make_input(call, name);
    return name;
}

void name_await(struct job_call *call, struct name *name, bool changes)
{
    struct track *track = call_begin(call);
    for (const struct name *part = name; part; part = part->parent)
        track_wait(track, part->changed, part == name && changes ? FOR_ORDER : FOR_INPUT,
                   call->span.first);
    if (changes)
        crowd_await(&name->users, track, EVERYWHERE, FOR_ORDER, call->span);
}

void name_note_use(struct job_call *call, struct name *name, struct mark mark, bool changes)
{
    if (changes) {
        name->changed = mark;
        crowd_release(&name->users);
    }
    for (struct name *part = changes ? name->parent : name; part->parent; part = part->parent)
        crowd_add(&part->users, &call->planner->tracks, mark, EVERYWHERE);
}
