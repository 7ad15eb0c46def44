/* The tree of files as some of the rank's processes see it: they have one root directory and one
 * mount namespace. All paths are absolute in that root. Knows nothing of ptrace or /proc. */
#pragma once

#include "common/base/string_map.h"
#include "common/launch/file_system.h"
#include "tracer/model/rename_log.h"

struct view_mount {
    int kernel_id;
    uint64_t store; /* as in RECORD_MOUNT, and so are the first four strings */
    char *point, *type, *at, *root, *source;
    struct file_system_kind kind;
    int64_t id; /* of its record; 0 until that is written */
};

/* A directory, by a path with no symbolic link in it. */
struct place {
    struct text path;
    struct view_mount *mount; /* or NULL */
    bool is_missing;          /* it was not there when we looked */
    int64_t id;               /* of its record; 0 until that is written */
};

struct view {
    int references;
    char *root;                /* as the tracer would spell it */
    struct view_mount *mounts; /* of those at one point, the last is on top */
    size_t mount_count;
    uint64_t mounts_version;     /* 0 until they have been read */
    struct string_map places;    /* by path */
    struct string_map spellings; /* the same places, by any path that has led to them */
    int64_t places_since;
    struct rename_log renames;
};

/* With one reference, and no mounts. */
struct view *view_create(const char *root);
struct view *view_retain(struct view *view);
/* Accepts NULL. */
void view_release(struct view *view);

/* Takes over the array and its strings. Mounts that are unchanged keep their records. A table that
 * lacks the root's own mount, as under chroot, gets it from `outer`, which may be this view. */
void view_set_mounts(struct view *view, struct view_mount *mounts, size_t count,
                     const struct view *outer);
/* Or NULL. */
struct view_mount *view_mount_by_id(const struct view *view, int kernel_id);
struct view_mount *view_mount_of(const struct view *view, struct text path);

/* Lasts until the places are forgotten or the mounts set. */
struct place *view_place(struct view *view, struct text path);
void view_forget_places(struct view *view);
