/* One thread of a replay. It runs in the replay's directory, and any failure ends its process. */
#pragma once

#include <time.h>

#include "replay/plan/plan.h"
#include "replay/player/board.h"
#include "replay/player/data.h"

#define EVERY_PLACE UINT32_MAX

/* What all players of a rank have in common. */
struct company {
    const struct plan *plan;
    struct board *board;
    const char *directory; /* as the user named it */
    int directory_fd;
    uint32_t place; /* whose tracks are played here, or EVERY_PLACE */
    struct data data;
};

static inline bool company_plays(const struct company *company, uint32_t track)
{
    return company->place == EVERY_PLACE || company->plan->tracks[track].place == company->place;
}

struct slot {
    int fd;
    uint32_t opener; /* only that track uses the file's position */
    int64_t position;
    const char *path;
};

struct player {
    const struct company *company;
    uint32_t track;
    struct slot *slots; /* the process's */
    struct step_reader reader;
    char *sink;
    uint64_t writes;
    struct queue *queue; /* NULL until the first request */
    timer_t lock_timer;
    bool has_lock_timer;
};

/* player.c */
void play_track(const struct company *company, uint32_t track, struct slot *slots);
_Noreturn void player_fail(const struct player *player, const char *verb, const char *path,
                           int error);
/* Counts a call whose result was not the job's. */
void player_note_difference(const struct player *player, const char *verb, const char *path,
                            int64_t result, int64_t expected);

/* actions.c */
void act(struct player *player, const struct step *step);

/* transfers.c */
void transfer(struct player *player, const struct step *step);
void fill_input(struct player *player, const struct step *step);
/* Fails for an error, or for a write that fell short. */
void check_transfer(const struct player *player, bool writes, const char *path, int64_t result,
                    int64_t expected);

/* queue.c */
void queue_submit(struct player *player, const struct step *step);
void queue_reap(struct player *player, uint32_t left);
void queue_destroy(struct queue *queue);
