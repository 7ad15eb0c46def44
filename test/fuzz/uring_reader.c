/* The app can write anything into its io_uring, and into the recorder's copies of it. Whatever it
 * writes, the tracer must not crash, hang or leak, and its frames must decode. The rings here are
 * in the fuzzer's own memory. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "test/fuzz/checked_journal.h"
#include "test/fuzz/input.h"
#include "tracer/events/uring_state.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    THREADS = 2,
    ENTRIES = 8,
    RING_FD = 900, /* far from the fuzzer's own */
    FILES = 4,
};

static struct rings {
    uint32_t sq_head, sq_tail, cq_head, cq_tail, sq_entries, cq_entries;
    struct completion completions[ENTRIES];
    uint32_t array[ENTRIES];
} rings;
static struct submission submissions[ENTRIES];

static void enter_call(struct observer *observer, struct actor *actor, int number, int64_t now,
                       const uint64_t arguments[CALL_ARGUMENTS])
{
    actor->raw.number = number;
    actor->raw.start = now;
    memcpy(actor->raw.arguments, arguments, sizeof actor->raw.arguments);
    observer_enter(observer, actor);
}

static void leave_call(struct observer *observer, struct actor *actor, int64_t result, int64_t now)
{
    actor->raw.result = result;
    actor->raw.end = now;
    observer_exit(observer, actor);
}

static void set_up(struct observer *observer, struct actor *actor)
{
    rings = (struct rings){
        .sq_entries = ENTRIES, .cq_entries = ENTRIES, .array = {0, 1, 2, 3, 4, 5, 6, 7}};
    memset(submissions, 0, sizeof submissions);
#define PLACE(member) offsetof(struct rings, member)
    struct io_uring_params given = {.sq_entries = ENTRIES,
                                    .cq_entries = ENTRIES,
                                    .features = IORING_FEAT_SINGLE_MMAP,
                                    .sq_off = {.head = PLACE(sq_head),
                                               .tail = PLACE(sq_tail),
                                               .ring_entries = PLACE(sq_entries),
                                               .array = PLACE(array)},
                                    .cq_off = {.head = PLACE(cq_head),
                                               .tail = PLACE(cq_tail),
                                               .ring_entries = PLACE(cq_entries),
                                               .cqes = PLACE(completions)}};
    actor->raw.stopped = true;
    enter_call(observer, actor, SYSCALL_io_uring_setup, 1,
               (uint64_t[CALL_ARGUMENTS]){ENTRIES, (uintptr_t)&given});
    leave_call(observer, actor, RING_FD, 2);
    observer->urings.all[0]->layout.rings = (uintptr_t)&rings;
    observer->urings.all[0]->layout.submissions = (uintptr_t)submissions;
    for (int i = 1; i <= FILES; i++) {
        struct open_file *file =
            open_file_create(text_of("/a/file"), i == FILES ? O_APPEND : O_RDWR);
        file->kind = i % (FILE_STREAM + 1);
        file->is_probed = true;
        fd_table_install(actor->files, RING_FD + i, file);
        open_file_release(file);
    }
}

static void submit(struct input *input)
{
    struct submission *next = &submissions[rings.sq_tail++ % ENTRIES];
    *next = (struct submission){.code = next_byte(input) % (URING_CODES + 1),
                                .flags = next_byte(input)};
    uint8_t shape = next_byte(input);
    next->fd = next->flags & SUBMISSION_USES_SLOT ? shape % 4 : RING_FD + shape % (FILES + 2);
    next->offset = shape & 8 ? UINT64_MAX : 0;
    next->address = shape & 16 ? (uintptr_t) "/no/such/name" : 0;
    next->length = shape >> 5;
    next->tag = next_byte(input) % 4;
    next->slot = next_byte(input) % 4 - 1;
}

/* As the recorder would hand it over, or as the app may have left it since. */
static struct text recorded_look(struct observer *observer, const struct actor *actor,
                                 struct input *input, uint32_t wanted)
{
    struct text look = observer->urings.count
                           ? uring_read_look(observer->urings.all[0], actor->tid, wanted)
                           : (struct text){0};
    if (look.size && next_byte(input) < 32)
        ((uint8_t *)look.data)[next_byte(input) % look.size] = next_byte(input);
    return look;
}

static void enter_or_leave(struct observer *observer, struct actor *actor, struct input *input,
                           int64_t now)
{
    uint8_t shape = next_byte(input);
    struct text look = recorded_look(observer, actor, input, !actor->call.is_open);
    actor->raw.stopped = shape & 1;
    actor->raw.request = actor->raw.outcome = look;
    if (!actor->call.is_open)
        enter_call(observer, actor, SYSCALL_io_uring_enter, now,
                   (uint64_t[CALL_ARGUMENTS]){RING_FD, shape >> 4});
    else if (shape >= 248)
        (shape & 2 ? observer_withdraw : observer_abandon)(observer, actor);
    else
        leave_call(observer, actor, shape >> 4, now);
    free((char *)look.data);
}

static void play(struct observer *observer, struct actor *actors, struct input *input)
{
    for (int64_t now = 10; input->at < input->end; now += 100000000) {
        uint8_t step = next_byte(input);
        switch (step % 8) {
        case 0:
        case 1:
            submit(input);
            break;
        case 2:
            rings.completions[rings.cq_tail++ % ENTRIES] =
                (struct completion){step / 8 % 4, (int8_t)next_byte(input), step >> 7 << 1};
            break;
        case 3:
            rings.sq_head += step / 8 % 4;
            rings.cq_head += step / 32;
            break;
        case 4:
            ((uint32_t *)&rings)[next_byte(input) % (sizeof rings / sizeof(uint32_t))] =
                next_value(input);
            break;
        case 5:
            urings_look_around(observer, now, step & 8);
            break;
        default:
            enter_or_leave(observer, &actors[step % THREADS], input, now);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct stop_policy policy;
    if (!policy.count_uncaptured &&
        call_set_select(&policy.logged, NULL, NULL, &(struct error){0}) < 0)
        abort();
    policy.count_uncaptured = true;
    struct checked_journal checked = checked_journal_create();
    struct observer *observer = observer_create(&policy, NULL, false, checked.journal);
    struct account account = {.number = 1};
    struct view *view = view_create("/");
    view->mounts_version = 1;
    struct open_file *root = open_file_create(text_of("/"), O_RDONLY);
    struct actor actors[THREADS] = {{.tid = getpid(),
                                     .account = &account,
                                     .files = fd_table_create(),
                                     .directory = working_directory_create(root, view)}};
    actors[1] = actors[0];
    set_up(observer, actors);
    play(observer, actors, &(struct input){data, data + size});
    for (int i = 0; i < THREADS; i++)
        if (actors[i].call.is_open)
            observer_abandon(observer, &actors[i]);
    observer_forget_memory(observer, &account);
    account_release(&account);
    fd_table_release(actors->files);
    working_directory_release(actors->directory);
    open_file_release(root);
    view_release(view);
    observer_destroy(observer);
    checked_journal_destroy(&checked);
    return 0;
}
