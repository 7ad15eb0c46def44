#include "aggregator/rank_registry.h"

#include <dirent.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/rank_id.h"
#include "common/format/frame_file.h"
#include "common/format/run_directory.h"

enum {
    /* Children that were killed with their rank are seen to die just after it. */
    LINGERER_GRACE_MS = 200,
    RECONNECT_GRACE_MS = 1000,
    LATE_RANK_GRACE_MS = 8000,
};

struct entry {
    uint64_t stream;
    bool ended;
};

void registry_release(struct rank_registry *registry)
{
    int_map_clear(&registry->ranks, free);
    int_map_clear(&registry->worlds, NULL);
}

uint32_t registry_id_of(struct rank_registry *registry, const struct peer_identity *peer)
{
    if (peer->world == registry->first_world)
        return peer->rank;
    if (!int_map_get(&registry->worlds, peer->world))
        int_map_put(&registry->worlds, peer->world, (void *)(registry->worlds.count + 1));
    return rank_id((uintptr_t)int_map_get(&registry->worlds, peer->world), peer->rank);
}

static struct entry *entry_for(struct rank_registry *registry, uint32_t rank, uint64_t stream)
{
    struct entry *entry = int_map_get(&registry->ranks, rank);
    if (!entry) {
        entry = allocate(sizeof *entry);
        entry->stream = stream;
        int_map_put(&registry->ranks, rank, entry);
    }
    return entry;
}

static void mark_ended(struct rank_registry *registry, uint32_t rank)
{
    struct entry *entry = entry_for(registry, rank, 0);
    registry->ended += !entry->ended;
    entry->ended = true;
}

bool registry_join(struct rank_registry *registry, const struct peer_identity *peer)
{
    if (peer->role == PEER_HELPER) {
        registry->lingering++;
        return true;
    }
    if (world_of(peer->rank)) {
        registry->running++;
        return true;
    }
    if (peer->role == PEER_UNSURE_TRACER && registry->expected && peer->ranks != registry->expected)
        return false;
    const struct entry *entry = entry_for(registry, peer->rank, peer->stream);
    if (peer->role == PEER_UNSURE_TRACER && entry->stream && entry->stream != peer->stream)
        return false;
    if (registry->expected < peer->ranks)
        registry->expected = peer->ranks;
    if (!registry->expected)
        registry->expected = registry->launched;
    registry->running++;
    return true;
}

void registry_end_rank(struct rank_registry *registry, uint32_t rank, int wait_status, bool lingers)
{
    if (!world_of(rank))
        mark_ended(registry, rank);
    registry->running--;
    registry->lingering += lingers;
    registry->failed |= wait_status != 0 && !world_of(rank);
}

void registry_leave(struct rank_registry *registry, bool ended, bool lingers)
{
    registry->running -= !ended;
    registry->lingering -= lingers;
}

void registry_find_rank_files(struct rank_registry *registry, const char *run_directory)
{
    char *path = format_string("%s/" RUN_RECORDS, run_directory);
    DIR *records = opendir(path);
    free(path);
    if (!records)
        return;
    size_t prefix = strlen(RANK_FILE_PREFIX);
    for (const struct dirent *file; (file = readdir(records));)
        if (strncmp(file->d_name, RANK_FILE_PREFIX, prefix) == 0 &&
            strstr(file->d_name, RUN_FRAMES_SUFFIX))
            mark_ended(registry, strtoul(file->d_name + prefix, NULL, 10));
    closedir(records);
}

bool registry_is_complete(const struct rank_registry *registry)
{
    return !registry->running && registry->expected && registry->ended >= registry->expected;
}

uint64_t registry_quiet_needed(const struct rank_registry *registry)
{
    if (registry->running)
        return REGISTRY_NEVER;
    if (registry_is_complete(registry) || registry->declared_over)
        return registry->lingering ? LINGERER_GRACE_MS : 0;
    bool all_seen = (registry->ranks.count || registry->worlds.count) &&
                    registry->ranks.count >= registry->expected;
    return all_seen || registry->failed ? RECONNECT_GRACE_MS : LATE_RANK_GRACE_MS;
}
