/* The timing of a track. Its clock is the sum of the job's computing, of the time that its calls
 * take here, and of its waits. What the replay itself costs makes it late on that clock, and is
 * made up out of the next computing. */
#include "replay/player/player.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/quote.h"

enum {
    /* A sleep may last this much too long, so the end of a pause is spent awake. */
    SPIN_NS = 100000,
};

struct timing {
    int64_t clock, now;
    int64_t earliest; /* for the next step, by the waits that its computing overlaps */
    uint64_t done;
    bool has_asked; /* for all of the present row of waits */
    size_t phase;
    struct phase_score in_phase;
};

static char *shown_path(const struct player *player, const char *path)
{
    char *whole = format_string("%s/%s", player->company->directory, path ? path : "");
    char *shown = display_name(text_of(whole));
    free(whole);
    return shown;
}

void player_fail(const struct player *player, const char *verb, const char *path, int error)
{
    board_fail(player->company->board, "cannot %s %s: %s", verb, shown_path(player, path),
               strerror(error));
}

static void put_result(struct buffer *text, int64_t result)
{
    if (result < 0)
        put_format(text, "\"%s\"", strerror((int)-result));
    else
        put_signed(text, result);
}

void player_note_difference(const struct player *player, const char *verb, const char *path,
                            int64_t result, int64_t expected)
{
    struct board *board = player->company->board;
    pthread_mutex_lock(&board->lock);
    if (!board->score.differences++) {
        struct buffer text = {0};
        char *shown = shown_path(player, path);
        put_result(&text, result);
        put_string(&text, ", not ");
        put_result(&text, expected);
        snprintf(board->score.first_difference, sizeof board->score.first_difference,
                 "%.*s, from trying to %s %s", (int)text.size, text.data, verb, shown);
        free(shown);
        buffer_release(&text);
    }
    pthread_mutex_unlock(&board->lock);
}

/* All at once, or each answer would cost a round trip of its own. */
static void ask_other_ranks(const struct player *player)
{
    const struct company *company = player->company;
    struct step_reader ahead = player->reader;
    for (const struct step *step = &ahead.step; step && step->action == DO_WAIT;
         step = step_reader_next(&ahead))
        if (!company_plays(company, step->slot) &&
            !board_has(company->board, step->slot, step->offset))
            board_send(company->board, (struct cue){step->slot, .count = step->offset});
}

static void wait_for(const struct player *player, struct timing *timing, const struct step *step)
{
    struct board *board = player->company->board;
    if (player->company->place != EVERY_PLACE && !timing->has_asked)
        ask_other_ranks(player);
    timing->has_asked = true;
    board_await(board, step->slot, step->offset);
    timing->now = monotonic_ns();
    int64_t at = board->lines[step->slot].at;
    int64_t *bound = step->flags & WAIT_IS_CAUSE ? &timing->clock : &timing->earliest;
    *bound = at > *bound ? at : *bound;
}

static int64_t pause_until(int64_t time, int64_t now)
{
    int64_t waking = time - SPIN_NS;
    if (waking - now > SPIN_NS)
        while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                               &(struct timespec){waking / SECOND_NS, waking % SECOND_NS},
                               NULL) == EINTR)
            continue;
    while ((now = monotonic_ns()) < time)
        continue;
    return now;
}

static void leave_phase(struct board *board, struct timing *timing)
{
    if (!timing->in_phase.time.last)
        return;
    pthread_mutex_lock(&board->lock);
    phase_score_add(&board->score.phases[timing->phase], &timing->in_phase);
    pthread_mutex_unlock(&board->lock);
    timing->in_phase = (struct phase_score){0};
}

/* A call belongs to the phase in which the job made it. As in a report, look-ups belong to none. */
static void score_call(const struct company *company, struct timing *timing,
                       const struct step *step, struct interval span)
{
    const struct plan *plan = company->plan;
    size_t count = plan->header->phase_count;
    while (timing->phase < count && step->start > plan->phases[timing->phase].time.last) {
        leave_phase(company->board, timing);
        timing->phase++;
    }
    if (timing->phase < count && step->start >= plan->phases[timing->phase].time.first &&
        step->action < DO_LIST)
        phase_score_add(&timing->in_phase, &(struct phase_score){span, interval_size(span)});
}

static void make_step(struct player *player, struct timing *timing, const struct step *step)
{
    const struct company *company = player->company;
    timing->clock += step->think;
    if (timing->earliest > timing->clock)
        timing->clock = timing->earliest;
    int64_t start =
        timing->clock > timing->now ? pause_until(timing->clock, timing->now) : timing->now;
    act(player, step);
    timing->now = monotonic_ns();
    timing->clock = player->track == GATE_TRACK ? timing->now : timing->clock + timing->now - start;
    timing->has_asked = false;
    atomic_store_explicit(&company->board->lines[player->track].reached, step->start,
                          memory_order_relaxed);
    if (action_is_call(step->action) && !company->plan->tracks[player->track].is_own)
        score_call(company, timing, step, (struct interval){start, timing->now});
    board_publish(company->board, player->track, ++timing->done, timing->clock);
}

void play_track(const struct company *company, uint32_t track, struct slot *slots)
{
    struct board *board = company->board;
    struct player player = {
        company, track, slots, step_reader_start(company->plan, track),
        .sink = data_sink_for(&company->data, track, company->plan->tracks[track].largest_read)};
    struct timing timing = {.now = monotonic_ns()};
    for (const struct step *step; (step = step_reader_next(&player.reader));) {
        if (step->action == DO_WAIT)
            wait_for(&player, &timing, step);
        else
            make_step(&player, &timing, step);
    }
    leave_phase(board, &timing);
    pthread_mutex_lock(&board->lock);
    board->score.end = timing.now > board->score.end ? timing.now : board->score.end;
    pthread_mutex_unlock(&board->lock);
    queue_destroy(player.queue);
    if (player.has_lock_timer)
        timer_delete(player.lock_timer);
    board_publish(board, track, timing.done + 1, timing.clock);
}
