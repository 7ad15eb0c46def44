/* The app can write anything into its slot of library calls. Whatever it writes, the tracer must
 * not crash or hang, and its frames must decode. */
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/launch/proc.h"
#include "test/fuzz/checked_journal.h"
#include "test/fuzz/input.h"
#include "tracer/library/logged_calls.h"
#include "tracer/library/slot_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct function_name plain = {"fwrite", false}, of_mpi = {"MPI_File_write", true};
static const struct call_site sites[] = {
    {.id = 1, .function = &plain, .mode = MODE_LOG},
    {.id = 2, .function = &of_mpi, .mode = MODE_LOG, .mpi.traits = MPI_TRAIT_WRITES},
    {.id = 3, .function = &of_mpi, .mode = MODE_COUNT},
    {.id = 4, .function = &of_mpi, .mode = MODE_TRACK},
};

static void append_event(struct slot *slot, uint64_t *now, int32_t file, struct input *input)
{
    struct event *event = &slot->events[slot->head++ % EVENT_CAPACITY];
    uint8_t shape = next_byte(input);
    event->stamp = *now += next_value(input);
    event->kind = shape % 8;
    event->site = shape / 8 % 8;
    event->result = (int64_t)next_value(input);
    event->details.bytes = (int64_t)next_value(input);
    event->details.offset = (int64_t)next_value(input);
    event->details.peer = (int32_t)next_value(input);
    event->details.file = shape & 64 ? file : (int32_t)next_value(input);
}

static void overwrite_word(void *area, size_t size, struct input *input)
{
    size_t at = next_byte(input) % (size / sizeof(uint64_t));
    ((uint64_t *)area)[at] = next_value(input);
}

static void play(struct slot_reader *reader, struct ring_clock *clock, struct input *input)
{
    struct slot *slot = reader->slot;
    struct groups *groups = &reader->thread->library->groups;
    int32_t file = groups_add_copy(groups, 0, text_of("/a/file"));
    uint64_t now = 0;
    while (input->at < input->end) {
        switch (next_byte(input) % 10) {
        case 0:
            overwrite_word(slot, offsetof(struct slot, events), input);
            break;
        case 1:
            overwrite_word(slot->sites, COUNT_OF(sites) * sizeof *slot->sites, input);
            break;
        case 2:
            overwrite_word(slot->calls, 2 * sizeof *slot->calls, input);
            slot_reader_is_in_mpi(reader);
            break;
        case 3:
            groups_remove(groups, file);
            break;
        case 4:
            slot_reader_report_counts(reader);
            break;
        case 5:
            clock->now = (struct clock_pair){now & INT64_MAX, clock->now.time + 1000};
            slot_reader_refresh(reader);
            slot_reader_feed(reader, clock->now.ticks);
            break;
        default:
            append_event(slot, &now, file, input);
        }
    }
}

static void run_thread(struct library *library, struct ring_clock *clock, struct input *input)
{
    char path[PROC_PATH_SIZE];
    int memory = memfd_create("slots", 0);
    struct pool_slot image = {.pool =
                                  pool_open(proc_path(path, getpid(), "fd/%d", memory), SLOT_SIZE)};
    close(memory);
    struct account account = {.number = 1};
    struct library_thread thread = {.library = library,
                                    .actor = &(struct actor){.account = &account},
                                    .interposer = &(struct interposer){.image = &image}};
    struct slot_reader *reader = slot_reader_create(&thread);
    for (size_t i = 0; i < COUNT_OF(sites); i++)
        slot_reader_add_site(reader, &sites[i], (struct site){.address = i + 1});
    play(reader, clock, input);
    slot_reader_destroy(reader);
    logged_calls_close_parked(&thread);
    pool_release(image.pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct stop_policy policy;
    struct checked_journal checked = checked_journal_create();
    struct ring_clock clock = {.now.time = INT64_C(1) << 40, .ns_per_tick = 0.4};
    struct library library = {.observer = observer_create(&policy, NULL, false, checked.journal),
                              .clock = &clock};
    run_thread(&library, &clock, &(struct input){data, data + size});
    groups_release(&library.groups);
    free(library.readers);
    observer_destroy(library.observer);
    checked_journal_destroy(&checked);
    return 0;
}
