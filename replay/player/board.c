#include "replay/player/board.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"

struct board *board_create(size_t tracks, int cue_fd)
{
    size_t size = sizeof(struct board) + tracks * sizeof(struct board_line);
    struct board *board =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return NULL;
    board->size = size;
    board->cue_fd = cue_fd;
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&board->lock, &shared);
    return board;
}

void board_destroy(struct board *board)
{
    if (board)
        munmap(board, board->size);
}

struct cue board_answer(const struct board *board, uint32_t track)
{
    uint64_t done = board->lines[track].done;
    return (struct cue){track, true, done, monotonic_ns() - board->lines[track].at};
}

void board_send(const struct board *board, struct cue cue)
{
    while (write(board->cue_fd, &cue, sizeof cue) < 0 && errno == EINTR)
        continue;
}

/* Those who want more than is done ask again. */
void board_wake(struct board *board, uint32_t track)
{
    struct board_line *line = &board->lines[track];
    line->wanted = 0;
    line->wakes++;
    syscall(SYS_futex, &line->wakes, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    if (atomic_exchange(&line->is_watched, false))
        board_send(board, board_answer(board, track));
}

static void want(struct board_line *line, uint64_t count)
{
    uint64_t wanted = line->wanted;
    while ((!wanted || count < wanted) &&
           !atomic_compare_exchange_weak(&line->wanted, &wanted, count))
        continue;
}

void board_await(struct board *board, uint32_t track, uint64_t count)
{
    struct board_line *line = &board->lines[track];
    while (line->done < count) {
        /* Read first: if our wish is wiped after this, the futex will not sleep. */
        uint32_t wakes = line->wakes;
        want(line, count);
        if (line->done < count)
            syscall(SYS_futex, &line->wakes, FUTEX_WAIT, wakes, NULL, NULL, 0);
    }
}

bool board_watch(struct board *board, uint32_t track, uint64_t count)
{
    struct board_line *line = &board->lines[track];
    /* In this order: a wake that wipes the wish then sees the flag, or came before the wish. */
    line->is_watched = true;
    want(line, count);
    return line->done < count;
}

void board_fail(struct board *board, const char *format, ...)
{
    if (atomic_flag_test_and_set(&board->has_failed))
        for (;;) /* ending now would cut the first one's words short */
            pause();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(board->failure.text, sizeof board->failure.text, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}
