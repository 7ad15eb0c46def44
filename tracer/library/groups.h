/* A rank's communicators and MPI files. An id comes from the members and from how many groups of
 * those members there have been, so all of them find the same one without a message. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/text.h"

struct membership {
    uint64_t hash;
    uint32_t groups_made;
    int32_t peer_count;
    int32_t peers[]; /* world ranks; an intercommunicator's remote ones */
};

struct group {
    int users;
    struct membership *members; /* or NULL */
    char *path;                 /* of a file, or NULL */
    int64_t file_id;            /* of its RECORD_FILE, or 0 */
    char *name;                 /* that the program has given it, or NULL */
};

struct groups { /* all zeros is none */
    struct int_map by_id;
    struct int_map memberships; /* by hash */
    uint32_t unshared_count;
};

/* These two return the id. `ranks` has the local ones, then the remote ones. */
int32_t groups_add(struct groups *groups, const int32_t *ranks, int32_t local_count,
                   int32_t remote_count, int32_t fixed_id);
/* With the members of `id`, if that is known. `path` may be absent. */
int32_t groups_add_copy(struct groups *groups, int32_t id, struct text path);
void groups_remove(struct groups *groups, int32_t id);
void groups_release(struct groups *groups);

/* Or NULL. */
struct group *groups_find(const struct groups *groups, int32_t id);
/* The world rank of a peer, or -1. */
int32_t groups_world_rank(const struct groups *groups, int32_t id, int32_t peer);

bool groups_reach_other_world(const struct groups *groups, int32_t id);
/* Both accept NULL. */
struct group *group_retain(struct group *group);
void group_release(struct group *group);
