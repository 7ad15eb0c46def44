#include "tracer/model/view.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"

struct view *view_create(const char *root)
{
    struct view *view = allocate(sizeof *view);
    view->root = copy_string(root);
    return view_retain(view);
}

struct view *view_retain(struct view *view)
{
    view->references++;
    return view;
}

static void release_mounts(struct view *view)
{
    for (size_t i = 0; i < view->mount_count; i++) {
        struct view_mount *mount = &view->mounts[i];
        char *strings[] = {mount->point, mount->type, mount->at, mount->root, mount->source};
        for (size_t k = 0; k < COUNT_OF(strings); k++)
            free(strings[k]);
    }
    free(view->mounts);
}

void view_release(struct view *view)
{
    if (!view || --view->references > 0)
        return;
    view_forget_places(view);
    release_mounts(view);
    rename_log_release(&view->renames);
    free(view->root);
    free(view);
}

struct view_mount *view_mount_by_id(const struct view *view, int kernel_id)
{
    for (size_t i = 0; i < view->mount_count; i++)
        if (view->mounts[i].kernel_id == kernel_id)
            return &view->mounts[i];
    return NULL;
}

struct view_mount *view_mount_of(const struct view *view, struct text path)
{
    struct view_mount *found = NULL;
    size_t deepest = 0;
    for (size_t i = 0; i < view->mount_count; i++) {
        struct text at = text_of(view->mounts[i].at);
        if (at.size >= deepest && path_within(at, path).data) {
            found = &view->mounts[i];
            deepest = at.size;
        }
    }
    return found;
}

/* Returns false if `outer` does not show the mount that holds the view's root. */
static bool find_root_mount(const struct view *view, const struct view *outer,
                            struct view_mount *found)
{
    struct text root = path_within(text_of(outer->root), text_of(view->root));
    const struct view_mount *mount = view_mount_of(outer, root);
    if (!mount)
        return false;
    struct text rest = text_from(path_within(text_of(mount->at), root), 1);
    char *joined = allocate(strlen(mount->root) + rest.size + 3);
    path_resolve(joined, text_of(mount->root), rest);
    *found =
        (struct view_mount){mount->kernel_id,           mount->store,     copy_string(mount->point),
                            copy_string(mount->type),   copy_string("/"), joined,
                            copy_string(mount->source), mount->kind,      0};
    return true;
}

void view_set_mounts(struct view *view, struct view_mount *mounts, size_t count,
                     const struct view *outer)
{
    struct view_mount root;
    if (!view_mount_of(&(struct view){.mounts = mounts, .mount_count = count}, text_of("/")) &&
        find_root_mount(view, outer, &root))
        ARRAY_APPEND(mounts, count, root);
    for (size_t i = 0; i < count; i++) {
        const struct view_mount *old = view_mount_by_id(view, mounts[i].kernel_id);
        if (old && old->store == mounts[i].store && strcmp(old->at, mounts[i].at) == 0 &&
            strcmp(old->root, mounts[i].root) == 0)
            mounts[i].id = old->id;
    }
    view_forget_places(view);
    release_mounts(view);
    view->mounts = mounts;
    view->mount_count = count;
}

struct place *view_place(struct view *view, struct text path)
{
    struct string_entry *entry = string_map_enter(&view->places, path);
    if (!entry->value)
        entry->value =
            copy_bytes(&(struct place){.path = entry->name, .mount = view_mount_of(view, path)},
                       sizeof(struct place));
    return entry->value;
}

void view_forget_places(struct view *view)
{
    string_map_clear(&view->spellings, NULL);
    string_map_clear(&view->places, free);
}
