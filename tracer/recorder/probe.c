#include "common/base/text.h"
#include "tracer/recorder/recorder.h"
#include "tracer/shared/file_probe.h"

enum {
    /* Asking for the name costs as much as a quick open. So it is left out in a directory of a
     * local file system where this many opens in a row have not been of symbolic links. */
    PLAIN_OPENS_NEEDED = 16
};

#define DESCRIPTORS "/proc/thread-self/fd/"

static size_t start_of_last_name(const char *path, size_t size)
{
    while (size > 0 && path[size - 1] != '/')
        size--;
    return size;
}

static bool end_in_same_name(struct text given, size_t start, const struct file_probe *probe)
{
    size_t size = probe->name_size < 0 ? 0 : (size_t)probe->name_size;
    size_t at = start_of_last_name(probe->name, size);
    while (start < given.size && at < size && given.data[start] == probe->name[at])
        start++, at++;
    return start == given.size && at == size;
}

static void ask_name(struct file_probe *probe, int fd)
{
    char link[32] = DESCRIPTORS;
    char *digit = link + sizeof DESCRIPTORS - 1;
    for (int rest = fd; rest >= 10; rest /= 10)
        digit++;
    do
        *digit-- = (char)('0' + fd % 10);
    while (fd /= 10);
    probe->name_size = (int32_t)recorder_call(SYS_readlinkat, AT_FDCWD, (uint64_t)link,
                                              (uint64_t)probe->name, sizeof probe->name, 0);
}

/* Returns how many bytes of `probe` were filled. */
static size_t fill_probe(struct ring *ring, struct file_probe *probe, int fd, struct text given)
{
    union handle_buffer buffer;
    buffer.handle.handle_bytes = MAX_HANDLE_SZ;
    bool has_handle =
        recorder_call(SYS_name_to_handle_at, fd, (uint64_t) "", (uint64_t)&buffer,
                      (uint64_t)&probe->mount, AT_EMPTY_PATH | ring->handle_flags) == 0;
    probe->handle = has_handle ? handle_hash(&buffer.handle) : 0;
    probe->mount = has_handle ? probe->mount : NO_MOUNT;
    probe->name_size = 0;

    size_t start = start_of_last_name(given.data, given.size);
    uint64_t hash = hash_bytes(probe->mount, given.data, start);
    struct ring_directory *directory = &ring->directories[(hash >> 16) % RING_DIRECTORIES];
    if (directory->hash != (uint16_t)hash)
        *directory = (struct ring_directory){(uint16_t)hash, 0};
    if (directory->plain_opens < PLAIN_OPENS_NEEDED) {
        ask_name(probe, fd);
        bool is_plain = has_handle && (ring->plain_mounts & mount_bit(probe->mount)) &&
                        end_in_same_name(given, start, probe);
        directory->plain_opens = is_plain ? directory->plain_opens + 1 : 0;
    }
    return offsetof(struct file_probe, name) + (probe->name_size > 0 ? probe->name_size : 0);
}

/* The app's path is the first part of an open's record. */
void probe_opened_file(const struct recorded_call *call)
{
    struct ring_record *record = call->record;
    const uint64_t *path = (const uint64_t *)(record + 1);
    struct text given = {(const char *)(path + 1), record->memory_mask ? *path : 0};
    part_end(record, OUTCOME_BIT,
             fill_probe(call->ring, part_begin(record), (int)call->ring->result, given));
}
