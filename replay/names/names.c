#include "replay/names/names.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"

enum {
    SUFFIX_ROOM = 24,
    PATH_SIZE_MAX = PATH_MAX - 1,
};

static uint64_t place_key(const struct name *parent, struct text text)
{
    return hash_bytes(parent->serial, text.data, text.size);
}

static void put_in_place(struct names *names, struct name *name)
{
    int_map_put(&names->by_place, place_key(name->parent, text_of(name->text)), name);
}

/* The text is kept in the same block. */
static struct name *create(struct names *names, struct name *parent, struct text text)
{
    struct name *name = allocate(sizeof *name + text.size + 1);
    name->text = name->first_text = memcpy(name + 1, text.data, text.size);
    name->parent = name->first_parent = parent;
    name->serial = names->count;
    if (parent) {
        parent->has_children = true;
        name->state = parent->was_there || parent->state == NAME_UNSEEN ? NAME_UNSEEN : NAME_ABSENT;
    }
    ARRAY_APPEND(names->all, names->count, name);
    return name;
}

void names_start(struct names *names)
{
    struct name *own[] = {names->top = create(names, NULL, text_of("")),
                          names->control = create(names, names->top, text_of(CONTROL_DIRECTORY))};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        own[i]->state = NAME_PRESENT;
        own[i]->was_there = own[i]->is_directory = true;
    }
}

/* A file system may ignore letter case, and characters that have no width. */
static bool may_be_control_directory(const char *text)
{
    const char *rest = CONTROL_DIRECTORY;
    for (; *text; text++)
        if ((unsigned char)*text < 0x80 && (!*rest || tolower(*text) != *rest++))
            return false;
    return !*rest;
}

struct name *names_child(struct names *names, struct name *parent, struct text text)
{
    char safe[NAME_MAX + 1];
    size_t size = text.size <= NAME_MAX ? text.size : NAME_MAX - SUFFIX_ROOM;
    for (size_t i = 0; i < size; i++)
        safe[i] = text.data[i] && text.data[i] != '/' ? text.data[i] : '_';
    safe[size] = '\0';
    if (size < text.size)
        sprintf(safe + size, "~%08x", text_hash(text));
    if (!size || strcmp(safe, ".") == 0 || strcmp(safe, "..") == 0)
        strcpy(safe, "unnamed"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    if (may_be_control_directory(safe))
        *strchr(safe, '.') = '_';
    struct name *name = int_map_get(&names->by_place, place_key(parent, text_of(safe)));
    if (!name)
        put_in_place(names, name = create(names, parent, text_of(safe)));
    return name;
}

static struct name *child_with_suffix(struct names *names, struct name *parent, struct text text,
                                      const char *suffix)
{
    struct buffer joined = {0};
    put_bytes(&joined, text.data, text.size);
    put_format(&joined, "~%s", suffix);
    struct name *name = names_child(names, parent, (struct text){joined.data, joined.size});
    buffer_release(&joined);
    return name;
}

struct name *names_beside(struct names *names, const struct name *name, const char *suffix)
{
    return child_with_suffix(names, name->parent ? name->parent : names->top, text_of(name->text),
                             suffix);
}

struct name *names_invent(struct names *names, struct name *parent, struct text text)
{
    for (size_t known = names->count, number = known;; number++) {
        char suffix[SUFFIX_ROOM];
        snprintf(suffix, sizeof suffix, "%zu", number);
        struct name *name = child_with_suffix(names, parent, text, suffix);
        if (name->serial >= known)
            return name;
    }
}

static struct name *find_on_store(struct names *names, struct name *name, uint64_t store)
{
    if (!name->store)
        name->store = store;
    if (!store || name->store == store)
        return name;
    size_t number = (uintptr_t)int_map_get(&names->store_numbers, store);
    if (!number)
        int_map_put(&names->store_numbers, store,
                    (void *)(number = names->store_numbers.count + 2));
    char suffix[SUFFIX_ROOM];
    snprintf(suffix, sizeof suffix, "fs%zu", number);
    return names_beside(names, name, suffix);
}

struct name *names_find(struct names *names, struct text path, uint64_t store, bool is_directory)
{
    names->scratch.size = 0;
    path = path_resolve(buffer_room(&names->scratch, path.size + 3), text_of("/"), path);
    struct name *name = names->top;
    for (size_t start = 1, end; start < path.size; start = end + 1) {
        const char *slash = memchr(path.data + start, '/', path.size - start);
        end = slash ? (size_t)(slash - path.data) : path.size;
        name = names_child(names, name, (struct text){path.data + start, end - start});
    }
    return is_directory || name->is_directory ? name : find_on_store(names, name, store);
}

struct name *names_clear(struct names *names, struct name *name)
{
    /* The preparation needs the old one, and so do those below it. */
    if (name->was_there || name->has_children || name->text != name->first_text) {
        struct name *old = name;
        put_in_place(names, name = create(names, old->parent, text_of(old->text)));
        name->store = old->store;
        name->changed = old->changed;
        name->users = old->users;
        old->users = (struct crowd){0};
    }
    name->state = NAME_ABSENT;
    name->is_directory = name->is_symlink = false;
    name->content = NULL;
    return name;
}

void names_exchange(struct names *names, struct name *a, struct name *b)
{
    struct name first = *a;
    a->parent = b->parent;
    a->text = b->text;
    b->parent = first.parent;
    b->text = first.text;
    put_in_place(names, a);
    put_in_place(names, b);
}

bool name_is_within(const struct name *name, const struct name *directory)
{
    while (name && name != directory)
        name = name->parent;
    return name;
}

static const char *spell(const struct name *name, bool is_first, struct buffer *path)
{
    path->size = 0;
    char *start = buffer_room(path, PATH_SIZE_MAX + 1), *end = start + PATH_SIZE_MAX;
    *end = '\0';
    for (const struct name *part = name; part->parent;
         part = is_first ? part->first_parent : part->parent) {
        struct text text = text_of(is_first ? part->first_text : part->text);
        if (text.size >= (size_t)(end - start)) {
            sprintf(start, "long-path~%u", name->serial);
            return start;
        }
        end = memcpy(end - text.size, text.data, text.size);
        *--end = '/';
    }
    return name->parent ? end + 1 : ".";
}

const char *name_path(const struct name *name, struct buffer *path)
{
    return spell(name, false, path);
}

const char *name_first_path(const struct name *name, struct buffer *path)
{
    return spell(name, true, path);
}

void names_release(struct names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        crowd_release(&names->all[i]->users);
        free(names->all[i]);
    }
    free(names->all);
    int_map_clear(&names->by_place, NULL);
    int_map_clear(&names->store_numbers, NULL);
    buffer_release(&names->scratch);
}
