#include "tracer/inspect/places.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/launch/proc.h"
#include "tracer/inspect/own_files.h"

enum {
    LINKS_MAX = 40 /* as the kernel has it */
};

struct search {
    struct view *view;
    pid_t tid;
    bool was_there;
    int links_left;
};

static struct place *walk(struct search *search, struct place *place, struct text path);

/* What "self" means in /proc depends on who asks. */
static bool can_look_into(const struct place *place)
{
    return place->mount && strcmp(place->mount->type, "proc") != 0 &&
           !own_files_may_hold(place->mount->type);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each link, and those are counted */
static struct place *look_up(struct search *search, struct place *parent, struct text path)
{
    char *target = NULL;
    errno = parent->is_missing && !search->was_there ? ENOENT : EINVAL;
    if (errno == EINVAL && can_look_into(parent)) {
        char *link = format_string("/proc/%d/root%s", search->tid, path.data);
        target = proc_link(link);
        free(link);
    }
    bool is_missing = target || errno != EINVAL;
    struct place *place;
    if (target && search->links_left-- > 0) {
        place = walk(search, parent, text_of(target));
    } else {
        place = view_place(search->view, path);
        place->is_missing = is_missing;
    }
    free(target);
    return place;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct place *step(struct search *search, struct place *place, struct text name)
{
    if (name.size == 0 || text_equal(name, text_of(".")))
        return place;
    if (text_equal(name, text_of("..")))
        return view_place(search->view, path_split(place->path).directory);
    char *joined = allocate(place->path.size + name.size + 3);
    struct string_entry *entry =
        string_map_enter(&search->view->spellings, path_resolve(joined, place->path, name));
    free(joined);
    if (!entry->value)
        entry->value = look_up(search, place, entry->name);
    return entry->value;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct place *walk(struct search *search, struct place *place, struct text path)
{
    if (path_is_absolute(path))
        place = view_place(search->view, text_of("/"));
    for (size_t start = 0, end; start < path.size; start = end + 1) {
        for (end = start; end < path.size && path.data[end] != '/';)
            end++;
        place = step(search, place, (struct text){path.data + start, end - start});
    }
    return place;
}

struct place *place_find(struct view *view, pid_t tid, struct text path, bool was_there)
{
    const struct string_entry *known = string_map_find(&view->spellings, path);
    if (known)
        return known->value;
    struct place *place = walk(&(struct search){view, tid, was_there, LINKS_MAX},
                               view_place(view, text_of("/")), path);
    return string_map_enter(&view->spellings, path)->value = place;
}

void places_notice_change(struct view *view, struct text path, bool is_only_removed)
{
    const struct string_entry *known = string_map_find(&view->spellings, path);
    if (!known)
        return;
    const struct place *place = known->value;
    if (!is_only_removed || !text_equal(place->path, path))
        view_forget_places(view);
}

void places_check(struct view *view, pid_t tid, struct text given, struct text real)
{
    struct path_parts asked = path_split(given), found = path_split(real);
    const struct string_entry *known = string_map_find(&view->spellings, asked.directory);
    if (!known || !text_equal(asked.name, found.name) ||
        text_equal(((const struct place *)known->value)->path, found.directory))
        return;
    /* The file may itself be a link to one of its name, as libraries often are. */
    if (!text_equal(place_find(view, tid, given, true)->path, real))
        view_forget_places(view);
}
