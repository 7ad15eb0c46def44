/* The app can write anything into its rings. Whatever it writes, the tracer must not crash or hang,
 * and its frames must decode. The input drives two threads that share descriptors. */
#include <fcntl.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "test/fuzz/checked_journal.h"
#include "test/fuzz/input.h"
#include "tracer/fast/recorder_rules.h"
#include "tracer/fast/ring_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    THREADS = 2,
    OPEN_FILES = 8,
    RING_BYTES_USED = 64 * 1024,
    STEP_BYTES_MAX = 1024,
};

static void append_record(struct ring *ring, uint64_t at, uint64_t *now, struct input *input)
{
    struct ring_record *record = (struct ring_record *)(ring->records + at);
    uint8_t shape = next_byte(input);
    record->number = next_byte(input) | (shape & 1) << 8;
    record->memory_mask =
        shape >> 2 | (shape & 2 ? 0 : next_byte(input) & (OUTCOME_BIT | REQUEST_BIT));
    record->start = *now += next_value(input);
    record->end = *now += next_value(input);
    record->result = (int64_t)next_value(input);
    record->position_before = shape & 2 ? (int64_t)next_value(input) : UNKNOWN;
    record->position_after = shape & 2 ? (int64_t)next_value(input) : UNKNOWN;
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        record->arguments[i] = next_value(input);
    uint64_t *words = (uint64_t *)(record + 1);
    for (unsigned mask = record->memory_mask; mask; mask &= mask - 1) {
        uint64_t size = *words++ = next_byte(input) % 64;
        for (uint64_t i = 0; i < size; i++)
            ((uint8_t *)words)[i] = next_byte(input);
        words += (size + 7) / 8;
    }
    record->size = (char *)words - (char *)record;
    ring->head = at + record->size;
}

static void repeat_last_record(struct ring *ring, uint64_t at, uint64_t stride)
{
    struct ring_record *record = (struct ring_record *)(ring->records + at);
    if (at < sizeof *record)
        return;
    *record = record[-1];
    record->arguments[3] += stride;
    ring->head = at + sizeof *record;
}

static void stop_thread(struct ring_feed *feed, struct ring_reader *reader)
{
    if (reader->entered)
        observer_abandon(feed->observer, reader->actor);
    ring_reader_take_counts(feed, reader);
    ring_reader_reset(reader);
}

static void play(struct ring_feed *feed, struct ring_reader **readers, struct input *input)
{
    uint64_t now = 0;
    while (input->at < input->end) {
        uint8_t step = next_byte(input);
        struct ring_reader *reader = readers[step % THREADS];
        struct ring *ring = reader->ring;
        uint64_t at = ring->head % (RING_BYTES_USED - STEP_BYTES_MAX) / 8 * 8;
        switch (step / THREADS % 8) {
        case 0:
            repeat_last_record(ring, at, next_value(input));
            break;
        case 1: /* a call in progress */
            append_record(ring, at, &now, input);
            ring->head = at;
            ring->pending = at + 1;
            break;
        case 2: /* a stray store, near the head or to it */
            at = (at - next_byte(input) * sizeof at) % RING_BYTES_USED;
            *(step & 16 ? &ring->head : (uint64_t *)(ring->records + at)) = next_value(input);
            break;
        case 3:
            at = next_byte(input);
            ring->counts[at] += next_value(input);
            break;
        case 4:
            feed->clock.now = (struct clock_pair){now & INT64_MAX, feed->clock.now.time + 1000};
            ring_readers_drain(feed, readers, THREADS, feed->clock.now.ticks);
            if (step & 16)
                stop_thread(feed, reader);
            break;
        default:
            append_record(ring, at, &now, input);
        }
    }
    feed->clock.now.ticks = now & INT64_MAX;
    ring_readers_drain(feed, readers, THREADS, feed->clock.now.ticks);
}

/* One of each kind of file, and then some that append or are shared. */
static struct fd_table *open_files(void)
{
    struct fd_table *files = fd_table_create();
    for (int fd = 0; fd < OPEN_FILES; fd++) {
        struct open_file *file = open_file_create(text_of("/a/file"), fd == 5 ? O_APPEND : O_RDWR);
        file->kind = fd <= FILE_TRAFFIC ? fd : FILE_SEEKABLE;
        file->foreign = fd == 6;
        file->is_stdout = fd == 7;
        fd_table_install(files, fd, file);
        open_file_release(file);
    }
    return files;
}

static void run_threads(struct ring_feed *feed, struct input *input)
{
    struct account account = {.number = 1};
    struct fd_table *files = open_files();
    struct view *view = view_create("/");
    struct working_directory *directory = working_directory_create(fd_table_get(files, 0), view);
    view_release(view);
    struct actor actors[THREADS];
    struct ring_reader *readers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        /* No thread has the id 0, so the app's memory cannot be read. */
        actors[i] = (struct actor){.account = &account,
                                   .files = fd_table_share(files),
                                   .directory = working_directory_share(directory)};
        readers[i] = allocate(sizeof *readers[i]);
        *readers[i] =
            (struct ring_reader){.ring = allocate(sizeof(struct ring) + RING_CAPACITY_MAX),
                                 .capacity = RING_CAPACITY_MAX,
                                 .actor = &actors[i]};
    }
    play(feed, readers, input);
    for (int i = 0; i < THREADS; i++) {
        stop_thread(feed, readers[i]);
        raw_call_release_copies(&actors[i].raw);
        fd_table_release(actors[i].files);
        working_directory_release(actors[i].directory);
        buffer_release(&actors[i].call.path);
        buffer_release(&actors[i].call.new_path);
        free(readers[i]->ring);
        free(readers[i]);
    }
    account_report(&account, feed->observer->journal, feed->clock.now.time);
    account_release(&account);
    fd_table_release(files);
    working_directory_release(directory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct stop_policy policy;
    static struct recorder_rule rules[SYSCALL_LIMIT];
    if (!policy.fast_path) {
        policy.fast_path = policy.count_uncaptured = true;
        if (call_set_select(&policy.logged, NULL, NULL, &(struct error){0}) < 0)
            abort();
        recorder_rules_fill(rules, &policy);
    }
    struct checked_journal checked = checked_journal_create();
    struct ring_feed feed = {.observer = observer_create(&policy, NULL, false, checked.journal),
                             .rules = rules,
                             .clock = {.now.time = INT64_C(1) << 40, .ns_per_tick = 0.4}};
    run_threads(&feed, &(struct input){data, data + size});
    observer_destroy(feed.observer);
    checked_journal_destroy(&checked);
    return 0;
}
