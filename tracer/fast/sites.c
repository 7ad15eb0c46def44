#include "tracer/fast/sites.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/fast/inject.h"
#include "tracer/fast/install.h"
#include "tracer/fast/site_edits.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/mappings.h"

enum {
    /* Both are far above what programs use, but bound what generated code can cost. */
    SITES_MAX = 16384,
    REWRITES_MAX = 2048,
    /* Another tool's hook replaces a function's first bytes, which lie this near its call. */
    HOOK_REACH = 64,
    STOPS_BEFORE_RETRY = 256,
};

struct site {
    struct known_site *known; /* NULL if it cannot be rewritten */
    int stops_to_wait;
    bool is_rewritten;
    bool has_mapped_stubs;
};

static void undo_in(uint8_t *bytes, const struct code_window *window, const struct code_edit *edit)
{
    uint64_t at = edit->address - window->address;
    if (edit->address >= window->address && at + edit->size <= window->size &&
        memcmp(bytes + at, edit->after, edit->size) == 0)
        memcpy(bytes + at, edit->before, edit->size);
}

/* Returns false if the code cannot be read, or if something unexpected has changed it. */
static bool read_window(struct code_window *window, const struct fast_thread *thread,
                        const struct region *mapping, uint64_t return_address)
{
    uint64_t site = return_address - SYSCALL_INSTRUCTION_SIZE;
    window->site =
        site - mapping->start < CODE_BEFORE_SITE ? site - mapping->start : CODE_BEFORE_SITE;
    window->address = site - window->site;
    uint64_t available = mapping->end - window->address;
    window->size = available < CODE_WINDOW_SIZE ? available : CODE_WINDOW_SIZE;
    pid_t tid = thread->actor->tid;
    if (return_address > mapping->end ||
        !app_memory_read(tid, window->address, window->present, window->size) ||
        !mapping_read_file(tid, mapping, window->address, window->original, window->size))
        return false;

    uint8_t without_ours[CODE_WINDOW_SIZE];
    memcpy(without_ours, window->present, window->size);
    for (size_t i = 0; i < thread->space->rewritten_count; i++) {
        const struct site_code *code = &thread->space->rewritten[i];
        undo_in(without_ours, window, &code->jump);
        undo_in(without_ours, window, &code->relay);
        if (code->return_address == return_address)
            undo_in(window->present, window, &code->relay);
    }
    size_t from = window->site < HOOK_REACH ? 0 : window->site - HOOK_REACH;
    return window->may_be_hooked || memcmp(without_ours + from, window->original + from,
                                           window->site + SYSCALL_INSTRUCTION_SIZE - from) == 0;
}

static bool is_files_code(const struct region *region)
{
    return region && region->path[0] == '/' && region->is_readable && region->is_code &&
           !region->is_shared;
}

static struct site *site_at(struct space *space, uint64_t return_address)
{
    struct site *site = int_map_get(&space->sites, return_address);
    if (!site)
        int_map_put(&space->sites, return_address, site = allocate(sizeof *site));
    return site;
}

/* Unpauses the space. If the thread's own site is among the new ones, its call goes there. */
static enum edit_outcome apply_from(struct fast_thread *thread, struct registers *registers,
                                    size_t first)
{
    struct space *space = thread->space;
    bool is_written = first == space->rewritten_count || edits_apply(thread, first);
    space_unpause(space);
    if (!is_written) {
        install_report_failure(thread, "the program's code cannot be written");
        return EDIT_REFUSED;
    }
    const struct site_code *own = NULL;
    for (const struct site_code *code = space->rewritten + first;
         code < space->rewritten + space->rewritten_count; code++) {
        site_at(space, code->return_address)->is_rewritten = true;
        own = code->return_address == registers_address(registers) ? code : own;
        thread->stops = thread->fast_path->hot_after;
    }
    if (!own)
        return EDIT_DONE;
    site_code_repeat(own, registers);
    registers_set(thread->actor->tid, registers);
    return EDIT_CALL_CANCELLED;
}

static bool has_code_of(pid_t tid, const struct site_plan *plan, uint64_t return_address)
{
    uint8_t present[CODE_WINDOW_SIZE];
    uint64_t address = plan->window.address + (return_address - plan->code.return_address);
    return app_memory_read(tid, address, present, plan->window.size) &&
           memcmp(present, plan->window.original, plan->window.size) == 0;
}

/* Rewrites all the sites of the range that other processes have found busy. */
static enum edit_outcome apply_known_plans(struct fast_thread *thread, struct registers *registers,
                                           struct code_range *range)
{
    struct space *space = thread->space;
    uint64_t stub = edits_free_stub(space, registers_address(registers));
    size_t first = space->rewritten_count;
    range->has_known_plans = false;
    if (!stub || !space_pause(thread))
        return EDIT_DONE;
    INT_MAP_FOR_EACH (struct known_site, known, range->sites) {
        uint64_t address = range->file_start + known->offset;
        if (!known->plan || address <= range->start || address > range->end ||
            edits_free_stub(space, address) != stub)
            continue;
        struct site_code code = known->plan->code;
        site_code_move(&code, address, stub);
        if (space->rewritten_count < REWRITES_MAX && !edits_collide(space, &code) &&
            has_code_of(thread->actor->tid, known->plan, address)) {
            ARRAY_APPEND(space->rewritten, space->rewritten_count, code);
            stub += STUB_SIZE;
        }
        if (stub % STUB_PAGE_SIZE == 0 && space->rewritten_count > first)
            break;
    }
    return apply_from(thread, registers, first);
}

static struct code_range *find_range(const struct space *space, uint64_t address)
{
    for (size_t i = space->code_count; i-- > 0;)
        if (address > space->code[i].start && address <= space->code[i].end)
            return &space->code[i];
    return NULL;
}

static bool has_plans(const struct int_map *sites)
{
    INT_MAP_FOR_EACH (struct known_site, known, sites)
        if (known->plan)
            return true;
    return false;
}

/* For a call from code that is new to us. Returns true if the call has been cancelled. */
static bool add_range(struct fast_thread *thread, struct registers *registers)
{
    struct space *space = thread->space;
    uint64_t address = registers_address(registers);
    struct mappings mappings = mappings_read(thread->actor->tid, "maps");
    const struct region *region = mappings_find(&mappings, address - SYSCALL_INSTRUCTION_SIZE);
    struct code_range range = {.start = address - 1, .end = address};
    if (region)
        range = (struct code_range){.start = region->start,
                                    .end = region->end,
                                    .file_start = region->start - region->file_offset};
    if (is_files_code(region)) {
        range.sites = known_sites_of(&thread->fast_path->known_code, region->path);
        range.has_known_plans = !region->is_writable && has_plans(range.sites);
    }
    ARRAY_APPEND(space->code, space->code_count, range);
    /* Where branches are short, the app would soon take all the room that is in reach. */
    bool wants_stubs = range.has_known_plans || (range.sites && STUB_REACH < INT32_MAX / 2);
    bool is_cancelled =
        wants_stubs && !edits_free_stub(space, address) &&
        edits_map_stubs(thread, registers, &mappings, region) == EDIT_CALL_CANCELLED;
    mappings_release(&mappings);
    return is_cancelled;
}

static enum edit_outcome rewrite(struct fast_thread *thread, struct registers *registers,
                                 struct site *site, const struct mappings *mappings)
{
    struct space *space = thread->space;
    uint64_t return_address = registers_address(registers);
    const struct region *region =
        mappings_find(mappings, return_address - SYSCALL_INSTRUCTION_SIZE);
    int number = registers_number(registers);
    struct site_plan plan = {.window.may_be_hooked = syscall_row(number)->traits & TRAIT_MEMORY};
    uint64_t stub = edits_free_stub(space, return_address);
    if (is_files_code(region) && region->is_writable)
        return EDIT_BUSY;
    if (!is_files_code(region) || (!stub && site->has_mapped_stubs) ||
        !read_window(&plan.window, thread, region, return_address) ||
        !site_code_plan(&plan.code, &plan.window, number, stub))
        return EDIT_REFUSED;
    if (!stub) {
        enum edit_outcome outcome = edits_map_stubs(thread, registers, mappings, region);
        site->has_mapped_stubs = outcome == EDIT_CALL_CANCELLED;
        return outcome;
    }
    if (!space_pause(thread))
        return EDIT_BUSY;
    if (!site->known->plan)
        site->known->plan = copy_bytes(&plan, sizeof plan);
    ARRAY_APPEND(space->rewritten, space->rewritten_count, plan.code);
    return apply_from(thread, registers, space->rewritten_count - 1);
}

bool sites_count_stop(struct fast_thread *thread, struct registers *registers)
{
    struct space *space = thread->space;
    uint64_t address = registers_address(registers);
    struct site *site = int_map_get(&space->sites, address);
    if (!site) {
        if (space->sites.count >= SITES_MAX ||
            (!find_range(space, address) && add_range(thread, registers)))
            return space->sites.count < SITES_MAX;
        struct code_range *range = find_range(space, address);
        site = site_at(space, address);
        site->known = range->sites ? known_site_at(range, address) : NULL;
        if (range->has_known_plans &&
            apply_known_plans(thread, registers, range) == EDIT_CALL_CANCELLED)
            return true;
    }
    if (!site->known || site->is_rewritten || space->rewritten_count >= REWRITES_MAX)
        return false;
    site->known->stops += site->known->stops < thread->fast_path->hot_after;
    site->stops_to_wait -= site->stops_to_wait > 0;
    if (site->known->stops < thread->fast_path->hot_after || site->stops_to_wait)
        return false;
    struct mappings mappings = mappings_read(thread->actor->tid, "maps");
    enum edit_outcome outcome = rewrite(thread, registers, site, &mappings);
    mappings_release(&mappings);
    if (outcome == EDIT_REFUSED && !site->known->plan)
        site->known->stops = -STOPS_BEFORE_RETRY; /* or every process would try at once */
    if (outcome == EDIT_REFUSED)
        site->known = NULL;
    if (outcome == EDIT_BUSY)
        site->stops_to_wait = STOPS_BEFORE_RETRY;
    return outcome == EDIT_CALL_CANCELLED;
}

const struct site_code *sites_find_stub_call(const struct space *space, uint64_t address)
{
    for (size_t i = 0; i < space->rewritten_count; i++)
        if (site_code_stub_call(&space->rewritten[i]) == address)
            return &space->rewritten[i];
    return NULL;
}

bool sites_leave(const struct space *space, struct registers *registers)
{
    for (size_t i = 0; i < space->rewritten_count; i++)
        if (site_code_leave(&space->rewritten[i], registers))
            return true;
    return false;
}

bool sites_restore(struct fast_thread *stopped, uint64_t start, uint64_t end)
{
    struct space *space = stopped->space;
    bool is_paused = false;
    for (size_t i = 0; i < space->rewritten_count; i++) {
        struct site_code *code = &space->rewritten[i];
        if (!code->jump.size || code->jump.address >= end || code->return_address <= start)
            continue;
        is_paused = is_paused || space_pause(stopped);
        /* For a limited time, because a signal may take the thread away from its call; but long
         * enough for its next try to come round on a crowded host. */
        space->forks_wait_until = is_paused ? 0 : monotonic_ns() + 2 * SECOND_NS;
        if (!is_paused)
            return false;
        /* A site that stays rewritten goes on working: its stub makes the call stop. */
        if (!mapping_write_code(stopped->actor->tid, code->jump.address, code->jump.before,
                                code->jump.size)) {
            space->state = SPACE_RETIRED;
            install_report_failure(stopped, "the program's code cannot be put back");
        }
        code->jump.size = 0;
        /* Whoever is changing this code needs a few calls to finish. */
        struct code_range *range = find_range(space, code->return_address);
        *site_at(space, code->return_address) = (struct site){
            .known = range && range->sites ? known_site_at(range, code->return_address) : NULL,
            .stops_to_wait = stopped->fast_path->hot_after};
    }
    if (is_paused) {
        edits_update_guards(stopped);
        space_unpause(space);
    }
    return true;
}

bool sites_have_stubs_in(const struct space *space, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < space->stub_page_count; i++)
        if (space->stub_pages[i] < end && space->stub_pages[i] + STUB_PAGE_SIZE > start)
            return true;
    return false;
}

void sites_copy(struct space *child, const struct space *parent)
{
    for (size_t i = 0; i < parent->code_count; i++)
        ARRAY_APPEND(child->code, child->code_count, parent->code[i]);
    for (size_t i = 0; i < parent->stub_page_count; i++)
        ARRAY_APPEND(child->stub_pages, child->stub_page_count, parent->stub_pages[i]);
    for (size_t i = 0; i < parent->rewritten_count; i++) {
        const struct site_code *code = &parent->rewritten[i];
        ARRAY_APPEND(child->rewritten, child->rewritten_count, *code);
        const struct site *site = int_map_get(&parent->sites, code->return_address);
        if (site && code->jump.size)
            int_map_put(&child->sites, code->return_address, copy_bytes(site, sizeof *site));
    }
}

void sites_release(struct space *space)
{
    int_map_clear(&space->sites, free);
    free(space->code);
    free(space->rewritten);
    free(space->stub_pages);
}
