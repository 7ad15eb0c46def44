#include "tracer/library/call_sites.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/elf/elf_file.h"
#include "common/elf/kept_module.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/library/site_context.h"
#include "tracer/stacks/unwind.h"

enum {
    STACK_ALIGNMENT = 16,
    GUESSED_STACK_BYTES = 1024,
    SHORT_STACK_BYTES = 128, /* copying this much costs less than finding out */
};

struct unwind_cursor caller_cursor(const struct caller *caller)
{
    struct unwind_cursor cursor = {.is_after_call = true};
    register_set(&cursor.frame.registers, PROGRAM_COUNTER, caller->address);
    register_set(&cursor.frame.registers, STACK_POINTER, caller->stack_pointer);
    register_set(&cursor.frame.registers, FRAME_POINTER, caller->frame_pointer);
    return cursor;
}

/* Arguments on the stack lie in the caller's frame, so a copy of all of that has them. */
static uint64_t caller_frame_size(struct address_space *space, const struct caller *caller)
{
    struct unwind_cursor cursor = caller_cursor(caller), outer;
    Dwarf_Frame *rules = unwind_rules(space, unwind_address(&cursor));
    address_space_forget_memory(space);
    if (rules)
        unwind_step(space, rules, &cursor, &outer);
    free(rules);
    return cursor.frame.cfa > caller->stack_pointer ? cursor.frame.cfa - caller->stack_pointer
                                                    : GUESSED_STACK_BYTES;
}

static uint16_t measure_stack(const struct library_thread *thread, struct address_space *space,
                              const struct caller *caller, uint64_t limit)
{
    uint64_t size = limit > SHORT_STACK_BYTES ? caller_frame_size(space, caller) : limit;
    size = (size < limit ? size : limit) & -STACK_ALIGNMENT;
    while (size &&
           !app_memory_read(thread->actor->tid, caller->stack_pointer + size - 1, &(char){0}, 1))
        size -= STACK_ALIGNMENT;
    return size;
}

static void announce(const struct library_thread *thread, const struct call_site *site,
                     bool is_caller)
{
    const struct actor *actor = thread->actor;
    /* Time 0 takes the time of the record before it. */
    struct record record = account_record(actor->account, RECORD_SITE, actor->tid, 0);
    record.site.id = site->id;
    record.site.traits = (site->function->is_mpi ? SITE_OF_MPI : 0) |
                         (site->mode == MODE_LOG ? SITE_LOGGED : 0) |
                         (is_caller ? SITE_IS_CALLER : 0);
    record.site.caller = site->caller ? site->caller->id : 0;
    record.site.function = text_of(site->function->text);
    record.site.module = text_of(site->module.path);
    record.site.build_id = text_of(site->module.build_id);
    record.site.offset = (int64_t)site->offset;
    journal_add(thread->library->observer->journal, &record);
    if (!(site->offset & SCRIPT_LINE_MARK))
        kept_module_save(thread->library->run_directory, actor->tid, &site->module);
}

static void destroy_site(void *untyped)
{
    struct call_site *site = untyped;
    free(site->module.path);
    free(site->module.build_id);
    free(site);
}

/* Takes over the site, and returns the one that stands for its place. */
static struct call_site *enter_site(struct library_thread *thread, struct call_site *site,
                                    bool is_caller)
{
    struct library *library = thread->library;
    char *place = format_string("%d %p %p %" PRIx64 " %s %s", site->mode * 2 + is_caller,
                                (const void *)site->caller, (const void *)site->function,
                                site->offset, site->module.path ? site->module.build_id : "-",
                                site->module.path ? site->module.path : "");
    struct string_entry *entry = string_map_enter(&library->sites, text_of(place));
    free(place);
    if (entry->value) {
        destroy_site(site);
        return entry->value;
    }
    entry->value = site;
    site->id = library->sites.count;
    if (site->mode >= MODE_COUNT)
        announce(thread, site, is_caller);
    return site;
}

struct call_site *call_site_of(struct library_thread *thread, const struct caller *caller,
                               unsigned divisions, struct site *row)
{
    struct stubbed_function function;
    uint64_t address = thread->interposer->state + offsetof(struct interposer_state, functions) +
                       row->function * sizeof function;
    if (row->function >= thread->interposer->function_count ||
        !app_memory_read(thread->actor->tid, address, &function, sizeof function) ||
        function.mode > MODE_LOG || !functions_name(thread->library->selection, function.name))
        return NULL;
    struct address_space *space = library_address_space(thread);
    const struct loaded_module *module = address_space_module(space, caller->address - 1);
    row->stack_bytes = measure_stack(thread, space, caller, function.stack_limit);

    struct call_site common = {.function =
                                   functions_name(thread->library->selection, function.name)};
    bool is_mpi_to_itself =
        common.function->is_mpi && module && module_belongs_to_mpi(thread->library, module);
    common.mode = is_mpi_to_itself ? MODE_PASS : function.mode;
    if (common.function->is_mpi)
        common.mpi = mpi_signature_of(common.function->text);
    struct site_context context = common.mode == MODE_PASS || row->context == FOREIGN_CONTEXT
                                      ? site_context_plain(thread, caller)
                                      : site_context_of(thread, caller, divisions, row);
    if (row->division) /* no call counts for it */
        common.mode = MODE_TRACK;
    struct call_site *site = NULL;
    for (size_t i = context.count; i-- > 0;) {
        common.module = context.points[i].module;
        common.offset = context.points[i].offset;
        common.caller = site;
        site = enter_site(thread, copy_bytes(&common, sizeof common), i > 0);
    }
    return site;
}

const struct call_site *call_site_find(const struct library *library, uint32_t id)
{
    return id - 1 < library->sites.count ? library->sites.entries[id - 1]->value : NULL;
}

void call_sites_release(struct library *library)
{
    string_map_clear(&library->sites, destroy_site);
}
