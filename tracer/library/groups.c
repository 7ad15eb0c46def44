#include "tracer/library/groups.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/shared/slots.h"

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = hash_bits(hash + value + 1, 64);
    return hash ^ hash >> 29;
}

static uint64_t hash_ranks(const int32_t *ranks, int32_t count)
{
    uint64_t hash = 0;
    for (int32_t i = 0; i < count; i++)
        hash = mix(hash, (uint32_t)ranks[i]);
    return hash;
}

static int32_t add(struct groups *groups, struct membership *members, int32_t id, struct text path)
{
    if (!id) {
        uint64_t hash = members ? mix(members->hash, members->groups_made++)
                                : mix(UINT32_MAX, groups->unshared_count++);
        id = (int32_t)(hash % (INT32_MAX - COMM_SELF)) + COMM_SELF + 1;
    }
    groups_remove(groups, id);
    struct group *group = allocate(sizeof *group);
    *group =
        (struct group){1, members, path.data ? copy_bytes(path.data, path.size) : NULL, 0, NULL};
    int_map_put(&groups->by_id, id, group);
    return id;
}

int32_t groups_add(struct groups *groups, const int32_t *ranks, int32_t local_count,
                   int32_t remote_count, int32_t fixed_id)
{
    /* A sum, because the two sides of an intercommunicator see it the other way round. */
    uint64_t hash = hash_ranks(ranks, local_count) + hash_ranks(ranks + local_count, remote_count);
    struct membership *members = int_map_get(&groups->memberships, hash);
    if (!members) {
        int32_t count = remote_count ? remote_count : local_count;
        members = allocate(sizeof *members + count * sizeof *ranks);
        *members = (struct membership){.hash = hash, .peer_count = count};
        memcpy(members->peers, ranks + (remote_count ? local_count : 0), count * sizeof *ranks);
        int_map_put(&groups->memberships, hash, members);
    }
    return add(groups, members, fixed_id, (struct text){0});
}

int32_t groups_add_copy(struct groups *groups, int32_t id, struct text path)
{
    const struct group *original = groups_find(groups, id);
    return add(groups, original ? original->members : NULL, 0, path);
}

void groups_remove(struct groups *groups, int32_t id)
{
    group_release(int_map_remove(&groups->by_id, id));
}

static void release_untyped(void *group)
{
    group_release(group);
}

void groups_release(struct groups *groups)
{
    int_map_clear(&groups->by_id, release_untyped);
    int_map_clear(&groups->memberships, free);
}

struct group *groups_find(const struct groups *groups, int32_t id)
{
    return int_map_get(&groups->by_id, id);
}

int32_t groups_world_rank(const struct groups *groups, int32_t id, int32_t peer)
{
    const struct group *group = groups_find(groups, id);
    const struct membership *members = group ? group->members : NULL;
    bool is_known = members && peer >= 0 && peer < members->peer_count && members->peers[peer] >= 0;
    return is_known ? members->peers[peer] : -1;
}

bool groups_reach_other_world(const struct groups *groups, int32_t id)
{
    const struct group *group = groups_find(groups, id);
    for (int32_t i = 0; group && group->members && i < group->members->peer_count; i++)
        if (group->members->peers[i] < 0)
            return true;
    return false;
}

struct group *group_retain(struct group *group)
{
    if (group)
        group->users++;
    return group;
}

void group_release(struct group *group)
{
    if (!group || --group->users > 0)
        return;
    free(group->path);
    free(group->name);
    free(group);
}
