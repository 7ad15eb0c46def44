/* Tells the run which file, directory and mount lie behind each descriptor and name, so that a
 * reader can match them across names, ranks and hosts. */
#pragma once

#include "tracer/events/actor.h"

struct catalog {
    struct journal *journal;
    struct view *first_view; /* the rank's own, in which its inherited files were opened */
    uint64_t mounts_version;
    uint64_t plain_mounts, other_mounts; /* of mount_bits */
    int64_t mount_count, place_count, file_count;
    struct buffer path;
};

void catalog_release(struct catalog *catalog);

/* For the recorder: the mounts that are local, and whose handles can be trusted. */
static inline uint64_t catalog_plain_mounts(const struct catalog *catalog)
{
    return catalog->plain_mounts & ~catalog->other_mounts;
}

/* A new reference to the view of a stopped thread whose root or mount namespace is new to us.
 * `outer` is the one that it had, or NULL. */
struct view *catalog_new_view(struct catalog *catalog, pid_t tid, const struct view *outer);
/* Makes the actor's mounts and places fit for use. Ends the life of those found earlier. */
struct view *catalog_current_view(struct catalog *catalog, const struct actor *actor);
static inline void catalog_distrust_mounts(struct catalog *catalog)
{
    catalog->mounts_version++;
}

/* The id of the place's record, which is written if it is new. */
int64_t catalog_place_id(struct catalog *catalog, const struct actor *actor, struct place *place);

/* Gives the file its id. The actor has just opened it with these flags, or is stopped and has had
 * it at `fd` from elsewhere. */
void catalog_add_opened(struct catalog *catalog, const struct actor *actor, struct open_file *file,
                        int64_t flags);
void catalog_add_found(struct catalog *catalog, const struct actor *actor, struct open_file *file,
                       int fd);
