#include <errno.h>
#include <linux/io_uring.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "replay/player/engine.h"

enum area {
    SUBMISSIONS,
    COMPLETIONS,
    ENTRIES,
    AREAS,
};

struct uring {
    int fd;
    struct io_uring_params layout;
    char *areas[AREAS];
    size_t sizes[AREAS];
    uint32_t tail, added;
};

static _Atomic uint32_t *word_at(const struct uring *ring, enum area area, uint32_t offset)
{
    return (_Atomic uint32_t *)(ring->areas[area] + offset);
}

static void destroy(void *state)
{
    struct uring *ring = state;
    for (int area = 0; area < AREAS; area++)
        if (ring->areas[area] != MAP_FAILED)
            munmap(ring->areas[area], ring->sizes[area]);
    close(ring->fd);
    free(ring);
}

static void *create(uint32_t depth)
{
    static const off_t offsets[AREAS] = {IORING_OFF_SQ_RING, IORING_OFF_CQ_RING, IORING_OFF_SQES};
    struct io_uring_params layout = {0};
    int fd = (int)syscall(SYS_io_uring_setup, depth, &layout);
    if (fd < 0)
        return NULL;
    struct uring *ring = allocate(sizeof *ring);
    *ring = (struct uring){
        fd, layout,
        .sizes = {layout.sq_off.array + layout.sq_entries * sizeof(uint32_t),
                  layout.cq_off.cqes + layout.cq_entries * sizeof(struct io_uring_cqe),
                  layout.sq_entries * sizeof(struct io_uring_sqe)}};
    bool is_mapped = true;
    for (int area = 0; area < AREAS; area++) {
        ring->areas[area] = mmap(NULL, ring->sizes[area], PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_POPULATE, fd, offsets[area]);
        is_mapped &= ring->areas[area] != MAP_FAILED;
    }
    if (is_mapped)
        return ring;
    destroy(ring);
    return NULL;
}

static void add(void *state, const struct engine_request *request)
{
    struct uring *ring = state;
    uint32_t index = ring->tail++ % ring->layout.sq_entries;
    struct io_uring_sqe *entry = (struct io_uring_sqe *)ring->areas[ENTRIES] + index;
    *entry = (struct io_uring_sqe){.fd = request->fd, .user_data = request->tag};
    if (request->action >= DO_SYNC) {
        entry->opcode = IORING_OP_FSYNC;
        entry->fsync_flags = request->action == DO_SYNC_DATA ? IORING_FSYNC_DATASYNC : 0;
    } else {
        entry->opcode = request->action == DO_READ ? IORING_OP_READV : IORING_OP_WRITEV;
        entry->addr = (uintptr_t)request->pieces;
        entry->len = request->piece_count;
        entry->off = request->offset;
    }
    atomic_store_explicit(word_at(ring, SUBMISSIONS, ring->layout.sq_off.array) + index, index,
                          memory_order_relaxed);
    ring->added++;
}

static int submit(void *state)
{
    struct uring *ring = state;
    /* Release: the kernel must see the entries before the tail. */
    atomic_store_explicit(word_at(ring, SUBMISSIONS, ring->layout.sq_off.tail), ring->tail,
                          memory_order_release);
    for (long sent; ring->added; ring->added -= sent)
        if ((sent = syscall(SYS_io_uring_enter, ring->fd, ring->added, 0, 0, NULL, 0L)) <= 0)
            return -1;
    return 0;
}

static int reap(void *state, uint32_t least, completion_handler *handle, void *context)
{
    struct uring *ring = state;
    const struct io_cqring_offsets *at = &ring->layout.cq_off;
    _Atomic uint32_t *head = word_at(ring, COMPLETIONS, at->head);
    _Atomic uint32_t *tail = word_at(ring, COMPLETIONS, at->tail);
    if (*tail - *head < least &&
        syscall(SYS_io_uring_enter, ring->fd, 0, least, IORING_ENTER_GETEVENTS, NULL, 0L) < 0 &&
        errno != EINTR)
        return -1;
    const struct io_uring_cqe *completions = (void *)(ring->areas[COMPLETIONS] + at->cqes);
    uint32_t next = *head;
    for (uint32_t end = *tail; next != end; next++) {
        const struct io_uring_cqe *completion = &completions[next % ring->layout.cq_entries];
        handle(context, completion->user_data, completion->res);
    }
    *head = next;
    return 0;
}

const struct engine uring_engine = {create, add, submit, reap, destroy};
