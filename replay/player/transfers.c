#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/memory.h"
#include "replay/player/player.h"

enum {
    FILL_SIZE = 1 << 20
};

void check_transfer(const struct player *player, bool writes, const char *path, int64_t result,
                    int64_t expected)
{
    const char *verb = writes ? "write" : "read";
    if (result == -EINVAL)
        verb = writes ? "write (with O_DIRECT, this may need another alignment)"
                      : "read (with O_DIRECT, this may need another alignment)";
    if (result < 0 || (writes && result < expected))
        player_fail(player, verb, path, result < 0 ? (int)-result : ENOSPC);
    if (expected != ANY_RESULT && result != expected)
        player_note_difference(player, verb, path, result, expected);
}

/* An offset of -1 is the file's position. */
static int64_t move(int fd, bool writes, char *bytes, size_t size, int64_t offset, int flags)
{
    ssize_t result;
    if (size > PIECE_SIZE || flags) {
        struct iovec pieces[PIECES_MAX];
        result = (writes ? pwritev2 : preadv2)(fd, pieces, data_split(bytes, size, pieces), offset,
                                               flags);
    } else if (writes) {
        result = offset < 0 ? write(fd, bytes, size) : pwrite(fd, bytes, size, offset);
    } else {
        result = offset < 0 ? read(fd, bytes, size) : pread(fd, bytes, size, offset);
    }
    return result < 0 ? -errno : result;
}

void transfer(struct player *player, const struct step *step)
{
    struct slot *slot = &player->slots[step->slot];
    bool writes = step->action == DO_WRITE, is_opener = slot->opener == player->track;
    bool uses_position = step->mode == AT_END ||
                         (step->mode == AT_POSITION && is_opener && slot->position == step->offset);
    char *bytes =
        writes ? data_to_write(&player->company->data, player->writes++, step->size) : player->sink;
    int64_t moved = 0, result;
    /* A disk that fills up takes a part, and says why only when it is offered the rest. */
    do {
        result = move(slot->fd, writes, bytes, step->size - moved,
                      uses_position ? -1 : step->offset + moved, (int)step->flags);
        moved += result > 0 ? result : 0;
    } while (writes && result > 0 && moved < step->size);
    if (uses_position && is_opener)
        slot->position = step->mode == AT_END ? -1 : step->offset + moved;
    if (result < 0 || moved != step->expected)
        check_transfer(player, writes, slot->path, result < 0 ? result : moved, step->expected);
}

static int write_random_bytes(struct board *board, int fd, int64_t size)
{
    uint64_t *words = reallocate(NULL, FILL_SIZE);
    uint64_t state = hash_number(getpid(), clock_ns(CLOCK_REALTIME));
    ssize_t written = 0;
    for (; size > 0 && written >= 0; size -= written) {
        size_t piece = size < FILL_SIZE ? size : FILL_SIZE;
        data_randomize(words, (piece + sizeof *words - 1) / sizeof *words, &state);
        written = write(fd, words, piece);
        board->bytes_filled += piece;
    }
    int error = written < 0 ? errno : 0;
    free(words);
    return error;
}

/* One that the job never read needs only its size. */
void fill_input(struct player *player, const struct step *step)
{
    int fd = open(step->path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
    int error = fd < 0 ? errno : 0;
    if (!error && step->flags & FILL_WITH_DATA)
        error = write_random_bytes(player->company->board, fd, step->size);
    else if (!error && step->size && ftruncate(fd, step->size) < 0)
        error = errno;
    if (error || (close(fd) < 0 && (error = errno)))
        player_fail(player, "make the input", step->path, error);
}
