#include "tracer/events/catalog.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/launch/proc.h"
#include "tracer/inspect/descriptors.h"
#include "tracer/inspect/mount_table.h"
#include "tracer/inspect/own_files.h"
#include "tracer/inspect/places.h"

#define DELETED_MARK " (deleted)"
/* Stands for the directories of a path that is too long to keep. */
#define LOST_DIRECTORIES "/.../"
/* Other ranks and hosts change links and mounts unseen. */
#define PLACE_LIFE_NS (10 * SECOND_NS)

enum {
    SPELLINGS_MAX = 2048
};

/* A file_probe, checked. */
struct probed {
    uint64_t handle;
    int mount;
    struct text name; /* in the app's root; absent if unknown */
};

void catalog_release(struct catalog *catalog)
{
    view_release(catalog->first_view);
    buffer_release(&catalog->path);
}

static void read_mounts(struct catalog *catalog, struct view *view, pid_t tid,
                        const struct view *outer)
{
    mount_table_read(tid, view, outer);
    view->mounts_version = catalog->mounts_version + 1;
}

struct view *catalog_new_view(struct catalog *catalog, pid_t tid, const struct view *outer)
{
    char path[PROC_PATH_SIZE];
    char *root = proc_link(proc_path(path, tid, "root"));
    struct view *view = view_create(root && root[0] == '/' ? root : "/");
    free(root);
    read_mounts(catalog, view, tid, outer ? outer : view);
    if (!catalog->first_view)
        catalog->first_view = view_retain(view);
    return view;
}

struct view *catalog_current_view(struct catalog *catalog, const struct actor *actor)
{
    struct view *view = actor->directory->view;
    if (view->mounts_version != catalog->mounts_version + 1)
        read_mounts(catalog, view, actor->tid, view);
    if (actor->raw.start > view->places_since + PLACE_LIFE_NS ||
        view->spellings.count + view->places.count > 2 * SPELLINGS_MAX) {
        view_forget_places(view);
        view->places_since = actor->raw.start;
    }
    return view;
}

/* Time 0 takes the time of the record before it. */
static struct record new_record(const struct actor *actor, enum record_kind kind, int64_t time)
{
    return account_record(actor->account, kind, actor->tid, time);
}

static int64_t block_size_of(const struct actor *actor, const struct view_mount *mount)
{
    const struct view *view = actor->directory->view;
    bool is_in_view = view_mount_by_id(view, mount->kernel_id) == mount;
    if (own_files_may_hold(mount->type))
        return 0;
    char *point = is_in_view ? format_string("/proc/%d/root%s", actor->tid, mount->at)
                             : copy_string(mount->at);
    uint64_t size = file_system_block_size(mount->type, mount->source, point);
    free(point);
    return (int64_t)size;
}

static int64_t mount_id(struct catalog *catalog, const struct actor *actor,
                        struct view_mount *mount)
{
    if (!mount || mount->id)
        return mount ? mount->id : 0;
    bool is_plain = mount->kind.has_handles && !mount->kind.is_shared;
    *(is_plain ? &catalog->plain_mounts : &catalog->other_mounts) |= mount_bit(mount->kernel_id);
    struct record record = new_record(actor, RECORD_MOUNT, 0);
    record.mount.id = mount->id = ++catalog->mount_count;
    record.mount.store = (int64_t)mount->store;
    record.mount.point = text_of(mount->point);
    record.mount.type = text_of(mount->type);
    record.mount.at = text_of(mount->at);
    record.mount.root = text_of(mount->root);
    record.mount.block_size = block_size_of(actor, mount);
    journal_add(catalog->journal, &record);
    return mount->id;
}

int64_t catalog_place_id(struct catalog *catalog, const struct actor *actor, struct place *place)
{
    if (place->id || place->path.size > RECORD_TEXT_MAX)
        return place->id;
    struct record record = new_record(actor, RECORD_PLACE, 0);
    record.place.mount = mount_id(catalog, actor, place->mount);
    record.place.id = place->id = ++catalog->place_count;
    record.place.path = place->path;
    journal_add(catalog->journal, &record);
    return place->id;
}

/* Memory files have mounts that no table lists, and so have files from outside a container. */
static struct view_mount *find_mount(struct catalog *catalog, const struct actor *actor,
                                     const struct probed *probed)
{
    struct view *view = catalog_current_view(catalog, actor);
    if (probed->mount == NO_MOUNT || text_starts_with(probed->name, "/memfd:"))
        return NULL;
    struct view_mount *mount = view_mount_by_id(view, probed->mount);
    /* The kernel gives the id of a mount that has gone to the next one. */
    if (mount && (!probed->name.data || path_within(text_of(mount->at), probed->name).data))
        return mount;
    if (!mount && catalog->first_view && catalog->first_view != view &&
        (mount = view_mount_by_id(catalog->first_view, probed->mount)))
        return mount;
    read_mounts(catalog, view, actor->tid, view);
    return view_mount_by_id(view, probed->mount);
}

/* Cuts the kernel's mark from the name of a file that has none left. */
static bool drop_deleted_mark(struct text *name, struct text given)
{
    bool is_marked = text_ends_with(*name, DELETED_MARK) && !text_ends_with(given, DELETED_MARK);
    name->size -= is_marked ? strlen(DELETED_MARK) : 0;
    return is_marked;
}

static struct text shortened_path(struct catalog *catalog, const struct actor *actor, bool is_open)
{
    int index = syscall_find_argument(syscall_row(actor->raw.number), ARG_PATH, 0);
    struct text name = is_open && index >= 0 ? actor->raw.memory[index] : (struct text){0};
    const char *slash = name.size ? memrchr(name.data, '/', name.size) : NULL;
    if (slash)
        name = text_from(name, slash + 1 - name.data);
    catalog->path.size = 0;
    put_string(&catalog->path, LOST_DIRECTORIES);
    put_bytes(&catalog->path, name.data, name.size);
    return (struct text){catalog->path.data, catalog->path.size};
}

/* Returns its mount, or NULL. */
static const struct view_mount *locate(struct catalog *catalog, const struct actor *actor,
                                       struct record *record, struct probed probed,
                                       struct text given)
{
    struct view *view = actor->directory->view;
    struct view_mount *mount = find_mount(catalog, actor, &probed);
    if (drop_deleted_mark(&probed.name, given))
        record->file.flags |= FILE_IS_NAMELESS;
    struct text path = probed.name.data ? probed.name : given;
    if (path_is_absolute(probed.name) && path_is_absolute(given))
        places_check(view, actor->tid, given, probed.name);
    if (path_is_absolute(path)) {
        struct path_parts parts = path_split(path);
        struct place *place = probed.name.data
                                  ? view_place(view, parts.directory)
                                  : place_find(view, actor->tid, parts.directory, true);
        if (!mount && !text_starts_with(path, "/memfd:"))
            mount = place->mount;
        record->file.place = catalog_place_id(catalog, actor, place);
        record->file.name = parts.name;
    }
    record->file.mount = mount_id(catalog, actor, mount);
    if (probed.handle && (!mount || mount->kind.has_handles))
        record->file.key = (int64_t)hash_number(
            mount ? mount->store : hash_number(kernel_identity(), probed.mount), probed.handle);
    return mount;
}

/* `given` is absent for a file that was found open. */
static void add_file(struct catalog *catalog, const struct actor *actor, struct open_file *file,
                     struct probed probed, struct text given, int64_t flags)
{
    file->is_probed = true;
    if (text_starts_with(probed.name, "anon_inode:")) /* all of a kind have one name and inode */
        return;
    struct record record = new_record(actor, RECORD_FILE, flags < 0 ? 0 : actor->raw.end);
    if (probed.name.data && !path_is_absolute(probed.name)) {
        record.file.key =
            (int64_t)hash_bytes(kernel_identity(), probed.name.data, probed.name.size);
        record.file.name = probed.name;
    } else {
        const struct view_mount *mount = locate(catalog, actor, &record, probed, given);
        file->is_in_memory = mount && mount->kind.is_in_memory;
        if (!record.file.place)
            record.file.name = shortened_path(catalog, actor, flags >= 0);
    }
    if (!record.file.place || (flags >= 0 && (flags & STORED_O_TMPFILE) == STORED_O_TMPFILE))
        record.file.flags |= FILE_IS_NAMELESS;
    if (flags >= 0 && (flags & O_CREAT) && (flags & O_EXCL))
        record.file.flags |= FILE_IS_NEW;
    record.file.id = file->id = ++catalog->file_count;
    journal_add(catalog->journal, &record);
}

static struct probed ask_kernel(const struct actor *actor, int fd, struct file_probe *probe)
{
    descriptor_probe(actor->tid, fd, probe);
    struct probed probed = {probe->handle, probe->mount, {0}};
    if (probe->name_size > 0) {
        struct text name = {probe->name, probe->name_size};
        struct text inner = path_within(text_of(actor->directory->view->root), name);
        probed.name = inner.data ? inner : name;
    }
    return probed;
}

/* The app can overwrite its ring at any time, so the name is copied before it is looked at. */
static struct probed take_recorded(struct text recorded, struct file_probe *probe)
{
    const size_t head = offsetof(struct file_probe, name);
    if (recorded.size < head || recorded.size > sizeof *probe)
        return (struct probed){.mount = NO_MOUNT};
    memcpy(probe, recorded.data, recorded.size);
    struct text name = {recorded.size > head ? probe->name : NULL, recorded.size - head};
    return (struct probed){probe->handle, probe->mount, name};
}

void catalog_add_opened(struct catalog *catalog, const struct actor *actor, struct open_file *file,
                        int64_t flags)
{
    struct file_probe probe;
    struct probed probed = actor->raw.stopped ? ask_kernel(actor, (int)actor->raw.result, &probe)
                                              : take_recorded(actor->raw.outcome, &probe);
    add_file(catalog, actor, file, probed, file->name, flags & INT64_MAX);
}

void catalog_add_found(struct catalog *catalog, const struct actor *actor, struct open_file *file,
                       int fd)
{
    struct file_probe probe;
    add_file(catalog, actor, file, ask_kernel(actor, fd, &probe), (struct text){0}, -1);
}
