#include "reports/aggregator_roll.h"

#include <dirent.h>
#include <stdlib.h>

#include "common/frame_file.h"
#include "common/memory.h"
#include "common/run_directory.h"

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

void roll_release(struct roll *roll)
{
    int_map_clear(&roll->ranks, free);
}

static struct entry *entry_for(struct roll *roll, uint32_t rank, uint64_t stream)
{
    struct entry *entry = int_map_get(&roll->ranks, rank);
    if (!entry) {
        entry = allocate(sizeof *entry);
        entry->stream = stream;
        int_map_put(&roll->ranks, rank, entry);
    }
    return entry;
}

static void mark_ended(struct roll *roll, uint32_t rank)
{
    struct entry *entry = entry_for(roll, rank, 0);
    roll->ended += !entry->ended;
    entry->ended = true;
}

bool roll_join(struct roll *roll, const struct peer_identity *peer)
{
    if (peer->role == PEER_UNSURE_TRACER && roll->expected && peer->ranks != roll->expected)
        return false;
    const struct entry *entry = entry_for(roll, peer->rank, peer->stream);
    if (peer->role == PEER_UNSURE_TRACER && entry->stream && entry->stream != peer->stream)
        return false;
    if (roll->expected < peer->ranks)
        roll->expected = peer->ranks;
    roll->running++;
    return true;
}

void roll_end_rank(struct roll *roll, uint32_t rank, int wait_status, bool lingers)
{
    mark_ended(roll, rank);
    roll->running--;
    roll->lingering += lingers;
    roll->failed |= wait_status != 0;
}

void roll_leave(struct roll *roll, bool ended, bool lingers)
{
    roll->running -= !ended;
    roll->lingering -= lingers;
}

void roll_find_rank_files(struct roll *roll, const char *run_directory)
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
            mark_ended(roll, strtoul(file->d_name + prefix, NULL, 10));
    closedir(records);
}

bool roll_is_complete(const struct roll *roll)
{
    return !roll->running && roll->expected && roll->ended >= roll->expected;
}

uint64_t roll_quiet_needed(const struct roll *roll)
{
    if (roll->running)
        return ROLL_NEVER;
    if (roll_is_complete(roll) || roll->declared_over)
        return roll->lingering ? LINGERER_GRACE_MS : 0;
    bool all_seen = roll->ranks.count && roll->ranks.count >= roll->expected;
    return all_seen || roll->failed ? RECONNECT_GRACE_MS : LATE_RANK_GRACE_MS;
}
