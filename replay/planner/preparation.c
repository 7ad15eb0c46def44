/* The steps before the replay's clock starts: what the job found already there. They are planned
 * last, when all of that is known. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "replay/planner/state.h"
#include "reports/reader/transfer.h"

static struct track *create_own_track(struct planner *planner, uint32_t place)
{
    struct track *track = track_create(&planner->tracks, place, NULL);
    track->writer.entry.is_own = true;
    return track;
}

void preparation_start(struct planner *planner)
{
    create_own_track(planner, 0); /* GATE_TRACK */
    planner->tracks.conductor = create_own_track(planner, 0);
    track_wait(planner->tracks.conductor, (struct mark){GATE_TRACK, 1, planner->time.first},
               FOR_CAUSE, 0);
}

static void add(struct track *track, struct step step)
{
    track_add(track, &step, (struct interval){0});
}

static struct mark make_directories(struct planner *planner, struct track *track)
{
    const struct names *names = &planner->names;
    for (size_t i = 0; i < names->count; i++) {
        const struct name *name = names->all[i];
        if (name->was_there && name->is_directory && name != names->top && name != names->control)
            add(track, (struct step){DO_MAKE_DIRECTORY, .mode = 0755, .expected = ANY_RESULT,
                                     .path = name_first_path(name, &planner->path)});
    }
    return track_add_moment(track, 0);
}

/* Each is made by the rank that used it first, so that it is in the same host's cache. */
static void add_for_inputs(struct planner *planner, struct track **tracks, uint32_t count,
                           enum action action)
{
    for (size_t i = 0; count && i < planner->contents.input_count; i++) {
        const struct content *input = planner->contents.inputs[i];
        if (!input->first_name->is_directory && (action == DO_FILL || input->is_read))
            add(tracks[input->first_place % count],
                (struct step){action, .size = input->first_size,
                              .flags = input->is_read ? FILL_WITH_DATA : 0,
                              .path = name_first_path(input->first_name, &planner->path)});
    }
}

static void count_inputs(const struct contents *contents, struct plan_facts *facts)
{
    for (size_t i = 0; i < contents->input_count; i++) {
        const struct content *input = contents->inputs[i];
        facts->inputs += !input->first_name->is_directory;
        if (!input->first_name->is_directory && input->is_read)
            facts->input_bytes = quantity((int64_t)facts->input_bytes + input->first_size);
    }
}

void preparation_finish(struct planner *planner, uint32_t preparers, struct plan_facts *facts)
{
    count_inputs(&planner->contents, facts);
    facts->inputs_stay_cached = planner->knows_fetches &&
                                planner->bytes_fetched < planner->input_bytes_read / 2 &&
                                planner->bytes_fetched < (double)facts->input_bytes / 2;
    struct track **tracks = allocate(preparers * sizeof(struct track *));
    for (uint32_t i = 0; i < preparers; i++)
        tracks[i] = create_own_track(planner, i);
    struct mark directories = make_directories(planner, tracks[0]);
    for (uint32_t i = 0; i < preparers; i++)
        track_wait(tracks[i], directories, FOR_ORDER, 0);
    add_for_inputs(planner, tracks, preparers, DO_FILL);
    /* Or the inputs would still be going to the disk during the replay. */
    for (uint32_t i = 0; i < preparers; i++)
        if (facts->input_bytes && tracks[i]->last.count > (i ? 0 : directories.count))
            add(tracks[i], (struct step){.action = DO_SYNC_ALL});
    if (!facts->inputs_stay_cached)
        add_for_inputs(planner, tracks, preparers, DO_EVICT);
    struct track *gate = planner->tracks.all[GATE_TRACK];
    for (uint32_t i = 0; i < preparers; i++)
        track_wait(gate, track_add_moment(tracks[i], 0), FOR_CAUSE, 0);
    track_add_moment(gate, 0);
    free(tracks);
}
