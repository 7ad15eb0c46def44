/* The memory that the processes of one rank of a replay share: how far each track has come. What
 * it says of other ranks' tracks is only what has been asked for. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/base/error.h"
#include "replay/player/score.h"

/* A question about a track, or its answer. Players send them to their stage through a pipe. */
struct cue {
    uint32_t track, is_answer;
    uint64_t count; /* of steps: wanted, or done */
    int64_t age;    /* in an answer: how long ago. No host can read another's clock. */
};

struct board_line {
    _Alignas(64) _Atomic uint64_t done;
    _Atomic uint64_t wanted; /* the least count that anybody waits for, or 0 */
    _Atomic int64_t at;      /* when the last step would have ended, had we no delays of our own */
    _Atomic int64_t reached; /* on the run's clock, for the progress line */
    _Atomic uint32_t wakes;
    _Atomic bool is_watched; /* by another rank */
    pid_t pid;               /* in the first track of a process */
};

struct board {
    size_t size;
    int cue_fd;
    _Atomic uint64_t bytes_filled;
    atomic_flag has_failed;
    struct error failure;
    pid_t lost_pid; /* a process that ended without saying why */
    int lost_status;
    pthread_mutex_t lock; /* for the score, whose times are still on this host's clock */
    struct score score;
    struct board_line lines[];
};

/* NULL on failure. */
struct board *board_create(size_t tracks, int cue_fd);
void board_destroy(struct board *board);

static inline bool board_has(const struct board *board, uint32_t track, uint64_t count)
{
    return board->lines[track].done >= count;
}

void board_wake(struct board *board, uint32_t track);

static inline void board_publish(struct board *board, uint32_t track, uint64_t count, int64_t at)
{
    struct board_line *line = &board->lines[track];
    atomic_store_explicit(&line->at, at, memory_order_relaxed);
    /* Sequentially consistent, as is a waiter's order the other way round: so one sees the other.
     */
    line->done = count;
    uint64_t wanted = line->wanted;
    if (wanted && wanted <= count)
        board_wake(board, track);
}

void board_await(struct board *board, uint32_t track, uint64_t count);
/* A player will send an answer at that count, or sooner. Returns false if it is there already. */
bool board_watch(struct board *board, uint32_t track, uint64_t count);
struct cue board_answer(const struct board *board, uint32_t track);
void board_send(const struct board *board, struct cue cue);

/* Ends the process. Only the first failure is kept. */
_Noreturn void board_fail(struct board *board, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
