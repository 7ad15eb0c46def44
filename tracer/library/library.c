#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/run_directory.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/library/logged_calls.h"
#include "tracer/library/slot_reader.h"

struct library *library_create(struct function_selection *selection, struct fast_path *fast_path,
                               const char *run_directory, long call_depth)
{
    if (!selection)
        return NULL;
    struct library *library = allocate(sizeof *library);
    /* The dynamic linker would expand a dollar sign. */
    library->interposer_path = format_string("%s/" RUN_RECORDS INTERPOSER_NAME,
                                             strchr(run_directory, '$') ? "" : run_directory);
    library->selection = selection;
    library->call_depth = call_depth > 1 ? call_depth : 1;
    library->run_directory = run_directory;
    library->fast_path = fast_path;
    library->observer = fast_path->feed.observer;
    library->clock = &fast_path->feed.clock;
    return library;
}

void library_destroy(struct library *library)
{
    if (!library)
        return;
    library_forget_address_space(library);
    call_sites_release(library);
    groups_release(&library->groups);
    int_map_clear(&library->mpi_modules, NULL);
    functions_destroy(library->selection);
    free(library->interposer_path);
    free(library->readers);
    free(library);
}

void library_note(const struct library_thread *thread, const char *reason)
{
    const struct account *account = thread->actor->account;
    char *subject = format_string("%s (%s)", account->program, reason);
    blind_spots_note(&thread->library->observer->blind_spots, account, NOTE_NO_STUBS,
                     text_of(subject));
    free(subject);
}

void library_report_loss(const struct library_thread *thread, const char *cause)
{
    if (thread->library->last_loss == cause)
        return;
    thread->library->last_loss = cause;
    struct record gap = account_record(thread->actor->account, RECORD_GAP, thread->actor->tid, 0);
    gap.gap.calls = UNKNOWN;
    gap.gap.cause = text_of(cause);
    journal_add(thread->library->observer->journal, &gap);
}

void library_forget_address_space(struct library *library)
{
    address_space_destroy(library->space);
    library->space = NULL;
}

struct address_space *library_address_space(const struct library_thread *thread)
{
    struct library *library = thread->library;
    if (library->space_tid != thread->actor->tid)
        library_forget_address_space(library);
    library->space_tid = thread->actor->tid;
    if (!library->space)
        library->space = address_space_create(library->space_tid);
    return library->space;
}

/* Finds the reader whose event is next, and lowers *until to the stamp of any other's. */
static struct slot_reader *earliest_reader(const struct library *library, uint64_t *until)
{
    struct slot_reader *first = NULL;
    uint64_t first_stamp = UINT64_MAX;
    for (size_t i = 0; i < library->reader_count; i++) {
        uint64_t stamp = slot_reader_next_stamp(library->readers[i]);
        uint64_t later = stamp < first_stamp ? first_stamp : stamp;
        *until = later < *until ? later : *until;
        if (stamp < first_stamp) {
            first_stamp = stamp;
            first = library->readers[i];
        }
    }
    return first_stamp <= *until ? first : NULL;
}

int64_t library_drain(struct library *library)
{
    ring_clock_sample(&library->fast_path->feed.clock);
    const struct clock_pair now = library->clock->now;
    for (size_t i = 0; i < library->reader_count; i++)
        slot_reader_refresh(library->readers[i]);
    for (;;) {
        uint64_t until = now.ticks;
        struct slot_reader *first = earliest_reader(library, &until);
        uint64_t next_in_rings = fast_path_drain_until(
            library->fast_path, first ? slot_reader_next_stamp(first) : now.ticks);
        if (!first)
            return now.time;
        slot_reader_feed(first, next_in_rings < until ? next_in_rings : until);
    }
}

void library_report_counts(struct library *library)
{
    for (size_t i = 0; library && i < library->reader_count; i++)
        slot_reader_report_counts(library->readers[i]);
}

void library_note_progress(struct library *library)
{
    for (size_t i = 0; library && i < library->reader_count; i++) {
        struct slot_reader *reader = library->readers[i];
        uint64_t progress = __atomic_load_n(&reader->slot->progress, __ATOMIC_RELAXED);
        reader->thread->actor->account->has_progressed |= progress != reader->progress;
        reader->progress = progress;
    }
}

void library_thread_inherit(struct library_thread *child, const struct library_thread *parent,
                            bool shares_memory)
{
    if (!parent->interposer)
        return;
    if (shares_memory) {
        child->interposer = parent->interposer;
        child->interposer->users++;
        child->belongs_to_mpi = parent->belongs_to_mpi || slot_reader_is_in_mpi(parent->readers[0]);
        return;
    }
    child->interposer = copy_bytes(parent->interposer, sizeof *parent->interposer);
    child->interposer->users = 1;
    child->interposer->parked = (struct int_map){0};
    if (child->interposer->image)
        child->interposer->image->users++;
    child->slots_address = parent->slots_address;
}

void library_thread_start(struct library_thread *thread)
{
    /* A forked child has inherited its parent's pointers to slots. */
    const uint64_t none[LEVEL_LIMIT] = {0};
    if (thread->slots_address)
        app_memory_write(thread->actor->tid, thread->slots_address, none, sizeof none);
}

void library_thread_end(struct library_thread *thread)
{
    struct interposer *interposer = thread->interposer;
    if (!interposer)
        return;
    for (int level = LEVEL_LIMIT; level-- > 0;)
        slot_reader_destroy(thread->readers[level]);
    if (--interposer->users == 0) {
        logged_calls_close_parked(thread);
        pool_slot_release(interposer->image);
        free(interposer);
    }
    library_forget_address_space(thread->library);
    *thread = (struct library_thread){.library = thread->library, .actor = thread->actor};
}

void library_thread_exec(struct library_thread *thread, bool is_sandboxed)
{
    if (!thread->library)
        return;
    library_thread_end(thread);
    struct interposer interposer = {.users = 1};
    const char *failure =
        is_sandboxed ? "it has a seccomp filter of its own"
                     : loader_name_interposer(&interposer, thread->library->interposer_path,
                                              thread->actor->tid);
    if (failure)
        library_note(thread, failure);
    else
        thread->interposer = copy_bytes(&interposer, sizeof interposer);
}

bool library_watches_call(const struct library_thread *thread, const struct registers *registers)
{
    const struct interposer *interposer = thread->interposer;
    uint64_t address = registers_address(registers);
    return interposer &&
           (range_has(interposer->linker, address) || range_has(interposer->code, address));
}

bool library_take_call(struct library_thread *thread, struct registers *registers)
{
    if (!library_watches_call(thread, registers))
        return false;
    if (range_has(thread->interposer->linker, registers_address(registers)))
        return loader_take_call(thread, registers);
    if (registers_number(registers) == SYSCALL_close) {
        uint64_t arguments[CALL_ARGUMENTS];
        registers_arguments(registers, arguments);
        registers_cancel_call(registers);
        registers_set_result(registers, consult_answer(thread, arguments));
        registers_set(thread->actor->tid, registers);
    }
    return true;
}
