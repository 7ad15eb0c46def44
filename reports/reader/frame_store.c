#include "reports/reader/frame_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/format/run_directory.h"

enum {
    OPEN_FILES = 16,
    WINDOW_SIZE = 2 * FRAME_SIZE_MAX,
};

struct frame_file {
    char *path;
    uint64_t start, size;
};

struct frame_store {
    struct frame_file *files;
    size_t file_count;
    struct {
        int fd;
        size_t file;
    } open[OPEN_FILES];
    struct damage damage;
    struct int_map rejected; /* by position, so that reading twice does not count twice */
    uint64_t first_rejected[REMARKS_OF_A_KIND]; /* those that are named, by position */
    pthread_mutex_t lock;                       /* for the descriptors and the damage */
};

/* The bytes of one file that the window holds while it is scanned. */
struct scan {
    struct frame_store *store;
    size_t file;
    uint64_t start, end;
    char *window;
};

static int descriptor_of(struct frame_store *store, size_t file)
{
    size_t slot = file % OPEN_FILES;
    if (store->open[slot].fd >= 0 && store->open[slot].file == file)
        return store->open[slot].fd;
    if (store->open[slot].fd >= 0)
        close(store->open[slot].fd);
    store->open[slot].file = file;
    /* Without O_NONBLOCK, a FIFO of that name would hang the reader. */
    store->open[slot].fd = open(store->files[file].path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return store->open[slot].fd;
}

static size_t read_at(struct frame_store *store, size_t file, uint64_t offset, char *bytes,
                      size_t size)
{
    pthread_mutex_lock(&store->lock);
    ssize_t got = pread(descriptor_of(store, file), bytes, size, offset);
    pthread_mutex_unlock(&store->lock);
    return got < 0 ? 0 : got;
}

static void add_damage(struct frame_store *store, size_t file, const char *what, uint64_t offset,
                       uint64_t size)
{
    if (store->damage.count++ >= REMARKS_OF_A_KIND)
        return;
    char *path = quote_if_needed(text_of(store->files[file].path));
    remarks_add(&store->damage.places,
                format_string("%s is %s at byte %" PRIu64 ": %" PRIu64 " bytes were skipped", path,
                              what, offset, size));
    free(path);
}

/* Brings in a whole frame's worth of bytes from `offset`, or all that are left. */
static struct text scan_bytes(struct scan *scan, uint64_t offset)
{
    uint64_t file_size = scan->store->files[scan->file].size;
    if (offset + FRAME_SIZE_MAX > scan->end && scan->end < file_size) {
        size_t wanted = file_size - offset < WINDOW_SIZE ? file_size - offset : WINDOW_SIZE;
        scan->start = offset;
        scan->end = offset + read_at(scan->store, scan->file, offset, scan->window, wanted);
    }
    return (struct text){scan->window + (offset - scan->start), scan->end - offset};
}

/* How far it is to the next place where a frame could start. */
static size_t distance_to_magic(struct text bytes)
{
    const char *next = memchr(bytes.data + 1, FRAME_MAGIC[0], bytes.size - 1);
    return next ? (size_t)(next - bytes.data) : bytes.size;
}

static int scan_file(struct frame_store *store, size_t file, char *window, frame_visitor *visit,
                     void *context, struct error *error)
{
    const struct frame_file *source = &store->files[file];
    struct scan scan = {.store = store, .file = file, .window = window};
    uint64_t offset = 0, intact_end = 0;
    bool cut = false;
    for (struct text bytes; (bytes = scan_bytes(&scan, offset)).size;) {
        struct frame_header header;
        enum frame_status status = frame_check(bytes.data, bytes.size, &header);
        if (status == FRAME_NEWER)
            return error_set(error,
                             "%s has records of format %" PRIu32 ", and this lanltrace reads "
                             "format %d; use a newer lanltrace",
                             source->path, header.version, FRAME_VERSION);
        if (status != FRAME_INTACT) {
            cut = offset == intact_end ? status == FRAME_SHORT : cut;
            offset += distance_to_magic(bytes);
            continue;
        }
        if (offset > intact_end)
            add_damage(store, file, "damaged", intact_end, offset - intact_end);
        visit(context, source->start + offset, &header);
        offset += header.size;
        intact_end = offset;
        cut = false;
    }
    if (intact_end < source->size) {
        add_damage(store, file, cut ? "cut short" : "damaged", intact_end,
                   source->size - intact_end);
        store->damage.cut_ends += cut;
    }
    return 0;
}

static int add_file(struct frame_store *store, char *path, struct error *error)
{
    const struct frame_file *last = store->file_count ? &store->files[store->file_count - 1] : NULL;
    struct frame_file file = {.path = path, .start = last ? last->start + last->size : 0};
    ARRAY_APPEND(store->files, store->file_count, file);
    struct stat status;
    int fd = descriptor_of(store, store->file_count - 1);
    if (fd < 0 || fstat(fd, &status) < 0)
        return error_set_errno(error, "cannot read %s", path);
    store->files[store->file_count - 1].size = S_ISREG(status.st_mode) ? status.st_size : 0;
    return 0;
}

static int holds_frames(const struct dirent *entry)
{
    return fnmatch("*" RUN_FRAMES_SUFFIX, entry->d_name, 0) == 0;
}

struct frame_store *frame_store_open(const char *run_directory, frame_visitor *visit, void *context,
                                     struct error *error)
{
    struct frame_store *store = allocate(sizeof *store);
    char *window = reallocate(NULL, WINDOW_SIZE);
    pthread_mutex_init(&store->lock, NULL);
    for (size_t i = 0; i < OPEN_FILES; i++)
        store->open[i].fd = -1;

    char *directory = format_string("%s/" RUN_RECORDS, run_directory);
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, holds_frames, alphasort);
    int status = count < 0 ? error_set_errno(error, "cannot list %s", directory) : 0;
    for (int i = 0; i < count; i++) {
        if (status == 0)
            status = add_file(store, format_string("%s/%s", directory, entries[i]->d_name), error);
        if (status == 0)
            status = scan_file(store, i, window, visit, context, error);
        free(entries[i]);
    }
    free(entries);
    free(window);
    free(directory);
    if (status == 0)
        return store;
    frame_store_close(store);
    return NULL;
}

void frame_store_close(struct frame_store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < OPEN_FILES; i++)
        if (store->open[i].fd >= 0)
            close(store->open[i].fd);
    for (size_t i = 0; i < store->file_count; i++)
        free(store->files[i].path);
    free(store->files);
    remarks_release(&store->damage.places);
    int_map_clear(&store->rejected, NULL);

    free(store);
}

static size_t file_at(const struct frame_store *store, uint64_t position)
{
    size_t low = 0, high = store->file_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(store->files[middle].start <= position ? &low : &high) = middle;
    }
    return low;
}

bool frame_store_load(struct frame_store *store, uint64_t position, struct frame_decoder *decoder)
{
    size_t file = file_at(store, position);
    uint64_t offset = position - store->files[file].start;
    struct frame_header header;
    char frame[FRAME_SIZE_MAX];
    size_t size = read_at(store, file, offset, frame, FRAME_HEADER_SIZE);
    if (frame_read_header(frame, size, &header) == FRAME_INTACT) {
        size = read_at(store, file, offset, frame, header.size);
        if (frame_check(frame, size, &header) == FRAME_INTACT &&
            frame_decoder_load(decoder, frame, &header))
            return true;
    }
    frame_store_reject(store, position);
    return false;
}

void frame_store_note_outcome(struct frame_store *store, uint64_t position,
                              const struct frame_decoder *decoder)
{
    store->damage.skipped |= frame_decoder_skipped(decoder);
    if (frame_decoder_failed(decoder))
        frame_store_reject(store, position);
}

/* The first in the files are named, whichever a thread came upon first. */
static void name_rejected(struct frame_store *store, uint64_t position)
{
    struct remarks *places = &store->damage.places;
    size_t found_by_scan = store->damage.count - store->damage.rejected;
    if (places->count < REMARKS_OF_A_KIND) {
        store->first_rejected[places->count] = UINT64_MAX;
        remarks_add(places, NULL);
    }
    for (size_t i = found_by_scan; i < places->count; i++) {
        if (position < store->first_rejected[i]) {
            uint64_t later = store->first_rejected[i];
            size_t file = file_at(store, position);
            char *path = quote_if_needed(text_of(store->files[file].path));
            free(places->lines[i]);
            places->lines[i] = format_string("%s is unreadable in the frame at byte %" PRIu64, path,
                                             position - store->files[file].start);
            free(path);
            store->first_rejected[i] = position;
            position = later;
        }
    }
}

void frame_store_reject(struct frame_store *store, uint64_t position)
{
    pthread_mutex_lock(&store->lock);
    if (!int_map_get(&store->rejected, position)) {
        int_map_put(&store->rejected, position, store);
        store->damage.rejected++;
        store->damage.count++;
        name_rejected(store, position);
    }
    pthread_mutex_unlock(&store->lock);
}

const struct damage *frame_store_damage(const struct frame_store *store)
{
    return &store->damage;
}
