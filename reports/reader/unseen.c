#include "reports/reader/unseen.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/reader/rank_list.h"
#include "reports/reader/stored_records.h"

struct sightings {
    struct rank_list ranks;
    uint64_t count;
    char *program; /* the first */
};

static uint64_t count_spawned_worlds(const struct run *run)
{
    uint64_t count = 0;
    for (size_t i = 0; i < run_size(run).worlds; i++)
        count += strcmp(run_world(run, i)->origin, SPAWN_ORIGIN) == 0;
    return count;
}

/* Or NULL. */
static char *explain(const struct run *run, enum unseen_cause cause, const struct sightings *seen)
{
    uint64_t spawned = count_spawned_worlds(run);
    switch (cause) {
    case UNSEEN_SPAWN:
        if (seen->count <= spawned)
            return NULL;
        return format_string("the workers of %" PRIu64 " of %" PRIu64 " calls of MPI_Comm_spawn "
                             "were not traced, because this launcher gives no way in; on one host, "
                             "`lanltrace -- LAUNCHER ...` follows them",
                             seen->count - spawned, seen->count);
    case UNSEEN_LAUNCH:
        return format_string("%s ran inside the job, and no rank of it was seen: it failed, or its "
                             "ranks were out of reach; for the latter, " INNER_LAUNCH_REMEDY,
                             seen->program);
    case UNSEEN_FOREIGN_PROC:
        return copy_string("not traced, because /proc is that of another PID namespace; mount a "
                           "new one there, as `unshare --mount-proc` does");
    case UNSEEN_RANK:
        return copy_string("ranks of a launcher inside the job could not be given tracers of their "
                           "own, so their calls count as this rank's");
    default:
        return copy_string("some processes were not traced; a newer lanltrace says why");
    }
}

void unseen_describe(const struct run *run, struct remarks *missing)
{
    struct sightings all[UNSEEN_CAUSES + 1] = {0};
    for (size_t i = 0; i < run_size(run).streams; i++) {
        struct stored_records records = {
            .run = run, .stream = run_stream(run, i), .kinds = KIND(RECORD_UNSEEN)};
        for (const struct record *record; (record = stored_records_next(&records));) {
            uint64_t cause = record->unseen.cause;
            struct sightings *seen = &all[cause < UNSEEN_CAUSES ? cause : UNSEEN_CAUSES];
            rank_list_add(&seen->ranks, records.stream->rank);
            if (!seen->count++)
                seen->program = quote_if_needed(record->unseen.program);
        }
    }
    for (int cause = 0; cause <= UNSEEN_CAUSES; cause++) {
        char *why = all[cause].count ? explain(run, cause, &all[cause]) : NULL;
        if (why)
            remarks_add(missing,
                        format_string("%s: %s", rank_list_phrase(&all[cause].ranks).text, why));
        free(why);
        free(all[cause].program);
    }
}
