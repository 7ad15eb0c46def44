/* What the paths in a call really name, and the calls that change what names mean. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "tracer/events/arguments.h"
#include "tracer/events/effects.h"
#include "tracer/inspect/descriptors.h"
#include "tracer/inspect/places.h"

/* A name in a directory. */
struct entry {
    struct place *place; /* NULL if unknown */
    struct text name;
};

static struct call_record *record_of(struct actor *actor)
{
    return &actor->call.entries[0].record.call;
}

/* The size of `name` up to the end of its last "..", or 0. */
static size_t end_of_last_parent(struct text name)
{
    for (size_t end = name.size; end >= 2; end--)
        if (name.data[end - 1] == '.' && name.data[end - 2] == '.' &&
            (end == 2 || name.data[end - 3] == '/') && (end == name.size || name.data[end] == '/'))
            return end;
    return 0;
}

static struct place *place_of(const struct actor *actor, struct text directory)
{
    return place_find(actor->directory->view, actor->tid, directory, actor->raw.result >= 0);
}

static struct text join_into(struct buffer *buffer, struct text directory, struct text name)
{
    buffer->size = 0;
    return path_resolve(buffer_room(buffer, directory.size + name.size + 2), directory, name);
}

/* Folding ".." is wrong after a symbolic link. Returns the true path, in `buffer`, if it differs.
 */
static struct text true_path(const struct actor *actor, const struct call_plan *plan, int index,
                             struct buffer *buffer)
{
    struct text name = actor->raw.memory[index];
    struct text directory = arguments_directory_of(actor, plan, index);
    size_t end = name.size && memchr(name.data, '.', name.size) ? end_of_last_parent(name) : 0;
    if (!end || !(path_is_absolute(name) || path_is_absolute(directory)))
        return (struct text){0};
    struct buffer walked = {0}, folded = {0};
    put_bytes(&walked, directory.data, path_is_absolute(name) ? 0 : directory.size);
    put_char(&walked, '/');
    put_bytes(&walked, name.data, end);
    struct text prefix = {walked.data, walked.size}, rest = text_from(name, end);
    const struct place *place = place_of(actor, prefix);
    bool differs = place != place_of(actor, join_into(&folded, prefix, prefix));
    buffer_release(&walked);
    buffer_release(&folded);
    while (path_is_absolute(rest))
        rest = text_from(rest, 1);
    bool fits = place->path.size + rest.size < RECORD_TEXT_MAX;
    return differs && fits ? join_into(buffer, place->path, rest) : (struct text){0};
}

/* `which` is 0 for the call's first path, and 1 for its second. */
static struct entry find_entry(const struct actor *actor, struct text path, int which)
{
    if (!path_is_absolute(path))
        return (struct entry){0};
    struct path_parts parts = path_split(path);
    struct text directory = rename_log_follow(&actor->directory->view->renames,
                                              actor->call.renames_before[which], parts.directory);
    return (struct entry){place_of(actor, directory), parts.name};
}

/* What is mounted on demand is not in a table that was read before. */
static bool may_be_mounted_since(const struct place *place)
{
    return !place->id && !place->is_missing && place->mount &&
           strcmp(place->mount->type, "autofs") == 0;
}

static int second_path_index(const struct call_plan *plan)
{
    return syscall_find_argument(plan->row, ARG_PATH, plan->path_index + 1);
}

static uint64_t renames_before(const struct actor *actor, const struct call_plan *plan, int index)
{
    const struct open_file *base = arguments_base_of(actor, plan, index);
    uint64_t all = actor->directory->view->renames.count;
    return base && !path_is_absolute(actor->raw.memory[index]) && base->renames_before < all
               ? base->renames_before
               : all;
}

void names_leave(struct observer *observer, struct actor *actor, const struct call_plan *plan)
{
    struct call *call = &actor->call;
    struct call_record *record = record_of(actor);
    struct catalog *catalog = &observer->catalog;
    call->renames_before[0] = renames_before(actor, plan, plan->path_index);
    if (record->fd >= 0 && plan->row->role != ROLE_LINK)
        return;
    if (second_path_index(plan) >= 0)
        call->renames_before[1] = renames_before(actor, plan, second_path_index(plan));
    if (record->fd >= 0 || (!call->is_logged && plan->row->role == ROLE_NONE))
        return;
    catalog_current_view(catalog, actor);
    int second = second_path_index(plan);
    if (second >= 0)
        record->texts[TRUE_NEW_PATH_TEXT] = true_path(actor, plan, second, &call->new_path);
    struct text path = true_path(actor, plan, plan->path_index, &call->path);
    if (path.data)
        record->path = path;
    if (!record->path.data && actor->raw.memory[plan->path_index].size && actor->directory->file &&
        actor->raw.result != -EBADF)
        blind_spots_note(&observer->blind_spots, actor->account, NOTE_LONG_PATH,
                         text_of(actor->account->program));
    if (!call->is_logged || (plan->row->role == ROLE_OPEN && actor->raw.result >= 0))
        return;
    struct place *place = find_entry(actor, record->path, 0).place;
    if (place && may_be_mounted_since(place)) {
        catalog_distrust_mounts(catalog);
        catalog_current_view(catalog, actor);
        place = find_entry(actor, record->path, 0).place;
    }
    record->file = place ? -catalog_place_id(catalog, actor, place) : 0;
}

static struct entry find_new_entry(struct observer *observer, struct actor *actor)
{
    const struct call_plan *plan = &observer->plans[actor->raw.number];
    int index = second_path_index(plan);
    struct text path = record_of(actor)->texts[TRUE_NEW_PATH_TEXT];
    if (!path.data)
        path = join_into(&actor->call.new_path, arguments_directory_of(actor, plan, index),
                         actor->raw.memory[index]);
    return find_entry(actor, path, 1);
}

/* An unnamed file gets a name by a link to its descriptor, or to that descriptor's in /proc. */
static int64_t linked_file(struct observer *observer, struct actor *actor, struct entry old)
{
    if (record_of(actor)->fd >= 0)
        return record_of(actor)->file;
    if (!old.place || fnmatch("/proc/*/fd", old.place->path.data, 0) != 0)
        return 0;
    long owner = strtol(old.place->path.data + strlen("/proc/"), NULL, 10);
    if (owner && owner != actor->account->pid && owner != actor->tid)
        return 0;
    char *number = copy_bytes(old.name.data, old.name.size);
    struct open_file *file = observer_find_file(observer, actor, (int)strtol(number, NULL, 10));
    int64_t id = file ? file->id : 0;
    open_file_release(file);
    free(number);
    return id;
}

static struct text path_of(struct buffer *buffer, struct entry entry)
{
    return entry.place ? join_into(buffer, entry.place->path, entry.name) : text_of("");
}

static enum naming change_of(const struct raw_call *raw)
{
    const struct syscall *row = syscall_row(raw->number);
    int flags = syscall_find_argument(row, ARG_RENAME_FLAGS, 0);
    if (row->role == ROLE_RENAME)
        return flags >= 0 && (raw->arguments[flags] & RENAME_EXCHANGE) ? NAMING_EXCHANGE
                                                                       : NAMING_RENAME;
    return row->role == ROLE_LINK ? NAMING_LINK : NAMING_REMOVE;
}

void naming_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    struct catalog *catalog = &observer->catalog;
    const struct call_record *call = record_of(actor);
    enum syscall_role role = syscall_row(actor->raw.number)->role;
    if (ending != CALL_RETURNED || actor->raw.result != 0)
        return;
    struct record record =
        account_record(actor->account, RECORD_NAMING, actor->tid, actor->raw.end);
    record.naming.change = change_of(&actor->raw);
    struct view *view = catalog_current_view(catalog, actor);
    if (role == ROLE_LINK) /* this may read the mounts again, so it comes first */
        record.naming.file = linked_file(observer, actor, find_entry(actor, call->path, 0));
    struct entry old = find_entry(actor, call->path, 0), new = {0};
    if (role == ROLE_LINK || role == ROLE_RENAME)
        new = find_new_entry(observer, actor);
    bool is_wanted = role != ROLE_UNLINK || !observer->path_filter ||
                     pattern_matches(observer->path_filter, call->path);
    if (role != ROLE_SYMLINK && is_wanted) {
        record.naming.place = old.place ? catalog_place_id(catalog, actor, old.place) : 0;
        record.naming.name = old.name;
        record.naming.new_place = new.place ? catalog_place_id(catalog, actor, new.place) : 0;
        record.naming.new_name = new.name;
        journal_add(observer->journal, &record);
    }
    /* Both paths are made before either change ends the places' lives. */
    struct buffer other = {0};
    struct text new_path = path_of(&other, new);
    struct text old_path = path_of(&catalog->path, old);
    if (record.naming.change == NAMING_RENAME && old_path.size && new_path.size)
        rename_log_add(&view->renames, old_path, new_path);
    places_notice_change(view, old_path, role == ROLE_UNLINK);
    if (new_path.size)
        places_notice_change(view, new_path, false);
    buffer_release(&other);
}

void actor_relearn_directory(struct actor *actor)
{
    struct open_file *directory = descriptor_describe_working_directory(actor->tid);
    actor_move_into_root(actor, directory);
    working_directory_change(actor->directory, directory);
    open_file_release(directory);
}

void actor_move_into_root(const struct actor *actor, struct open_file *file)
{
    struct text inner =
        file ? path_within(text_of(actor->directory->view->root), file->name) : (struct text){0};
    if (inner.data)
        file->name = inner;
    if (file)
        file->renames_before = actor->directory->view->renames.count;
}

void actor_change_view(struct observer *observer, struct actor *actor)
{
    struct view *outer = actor->directory->view;
    actor->directory->view = catalog_new_view(&observer->catalog, actor->tid, outer);
    view_release(outer);
}

/* Under chroot the kernel no longer shows the mount that holds the root, so look before. */
void root_enter(struct observer *observer, struct actor *actor)
{
    catalog_current_view(&observer->catalog, actor);
}

void root_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    if (ending != CALL_RETURNED || actor->raw.result != 0)
        return;
    catalog_distrust_mounts(&observer->catalog);
    actor_change_view(observer, actor);
    actor_relearn_directory(actor);
}

void mount_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)actor, (void)ending;
    catalog_distrust_mounts(&observer->catalog);
}
