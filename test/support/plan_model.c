#include "test/support/plan_model.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "replay/plan/plan.h"
#include "replay/planner/planner.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (warnx("%s is false", #condition), abort()))

struct model_track {
    struct step_reader reader;
    const struct step *next;
    uint64_t clock, earliest, *ends;
    size_t done;
};

static void check_path(const char *path)
{
    if (!path)
        return;
    char *framed = format_string("/%s/", path);
    REQUIRE(!strstr(framed, "//") && !strstr(framed, "/../") && strcmp(path, ".") != 0);
    const char *control = strcasestr(framed, "/" CONTROL_DIRECTORY "/");
    REQUIRE(!control ||
            strncmp(path, CONTROL_DIRECTORY "/late~", sizeof CONTROL_DIRECTORY + 5) == 0);
    free(framed);
}

/* Returns whether it got any further. */
static bool advance(struct model_track *tracks, struct model_track *track, int64_t ns_a_byte)
{
    bool has_moved = false;
    for (const struct step *step; (step = track->next);
         track->next = step_reader_next(&track->reader), has_moved = true) {
        if (step->action == DO_WAIT) {
            const struct model_track *other = &tracks[step->slot];
            if (other->done < (size_t)step->offset)
                break;
            uint64_t *bound = step->flags & WAIT_IS_CAUSE ? &track->clock : &track->earliest;
            *bound =
                other->ends[step->offset - 1] > *bound ? other->ends[step->offset - 1] : *bound;
            continue;
        }
        check_path(step->path);
        check_path(step->new_path);
        track->clock += step->think;
        track->clock = track->earliest > track->clock ? track->earliest : track->clock;
        if (step->action == DO_READ || step->action == DO_WRITE)
            track->clock += step->size * ns_a_byte;
        ARRAY_APPEND(track->ends, track->done, track->clock);
    }
    return has_moved;
}

static int64_t play(const struct plan *plan, int64_t ns_a_byte)
{
    size_t count = plan->header->track_count;
    struct model_track *tracks = allocate(count * sizeof *tracks);
    for (size_t i = 0; i < count; i++) {
        tracks[i].reader = step_reader_start(plan, i);
        tracks[i].next = step_reader_next(&tracks[i].reader);
    }
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (size_t i = 0; i < count; i++)
            has_moved |= advance(tracks, &tracks[i], ns_a_byte);
    }
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        REQUIRE(!tracks[i].next && tracks[i].done == plan->tracks[i].steps);
        end = tracks[i].clock > end ? tracks[i].clock : end;
        free(tracks[i].ends);
    }
    free(tracks);
    return (int64_t)end;
}

int64_t plan_model_play(const char *run_directory, bool is_fast, int64_t ns_a_byte)
{
    struct error error;
    struct run *run = run_open(run_directory, &error);
    if (!run)
        return -1;
    int directory = open(run_directory, O_RDONLY | O_DIRECTORY);
    mkdirat(directory, CONTROL_DIRECTORY, 0700);
    struct plan_order order = {run, openat(directory, PLAN_FILE, O_RDWR | O_CREAT | O_TRUNC, 0600),
                               1, .drops_computing = is_fast};
    struct plan_facts facts;
    struct plan plan;
    REQUIRE(plan_make(&order, &facts) == 0 && plan_open(&plan, directory) == 0);
    int64_t end = play(&plan, ns_a_byte);
    plan_close(&plan);
    plan_facts_release(&facts);
    close(directory);
    run_close(run);
    return end;
}
