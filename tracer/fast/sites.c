#include "tracer/fast/sites.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/fast/inject.h"
#include "tracer/fast/install.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/mappings.h"

enum {
    STUB_PAGE_SIZE = 4096,
    /* Both are far above what programs use, but bound what generated code can cost. */
    SITES_MAX = 16384,
    REWRITES_MAX = 2048,
    /* Another tool's hook replaces a function's first bytes, which lie this near its call. */
    HOOK_REACH = 64,
    STOPS_BEFORE_RETRY = 256,
};

struct site {
    int stops;
    bool is_refused;
    bool is_rewritten;
};

enum outcome {
    REWRITTEN,
    REFUSED,
    BUSY,
    CALL_CANCELLED, /* a stub page was mapped: go on at the next stop */
};

static bool is_in_reach(uint64_t stub, uint64_t site)
{
    return (stub < site ? site - stub : stub - site) < STUB_REACH;
}

/* Stubs are never reused, because a thread may still be on its way out through one. */
static uint64_t find_free_stub(const struct space *space, uint64_t site)
{
    for (size_t i = 0; i < space->stub_page_count; i++) {
        uint64_t page = space->stub_pages[i];
        uint64_t stub = page;
        for (size_t j = 0; j < space->rewritten_count; j++)
            stub += space->rewritten[j].stub_address - page < STUB_PAGE_SIZE ? STUB_SIZE : 0;
        if (stub < page + STUB_PAGE_SIZE && is_in_reach(stub, site))
            return stub;
    }
    return 0;
}

static enum outcome map_stub_page(struct fast_thread *thread, struct registers *registers,
                                  struct site *site, uint64_t page)
{
    struct space *space = thread->space;
    if (!page || !is_in_reach(page, registers_address(registers)))
        return REFUSED;
    if (space_is_being_copied(space))
        return BUSY;
    /* Only a hint: if another thread takes the page first, the kernel finds one nearby. */
    const uint64_t arguments[CALL_ARGUMENTS] = {page, STUB_PAGE_SIZE, PROT_READ | PROT_EXEC,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1};
    uint64_t site_address = registers_address(registers);
    int64_t result = inject_call(thread->actor->tid, registers, SYSCALL_mmap, arguments);
    if (!result_is_error(result))
        ARRAY_APPEND(space->stub_pages, space->stub_page_count, (uint64_t)result);
    site->is_refused = result_is_error(result) || !is_in_reach(result, site_address);
    return CALL_CANCELLED;
}

static void undo_in(uint8_t *bytes, const struct code_window *window, const struct code_edit *edit)
{
    uint64_t at = edit->address - window->address;
    if (edit->address >= window->address && at + edit->size <= window->size &&
        memcmp(bytes + at, edit->after, edit->size) == 0)
        memcpy(bytes + at, edit->before, edit->size);
}

/* Returns false if the code cannot be read, or if something else has changed it. */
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
    return memcmp(without_ours + from, window->original + from,
                  window->site + SYSCALL_INSTRUCTION_SIZE - from) == 0;
}

static bool apply(pid_t tid, const struct code_edit *edit)
{
    return edit->size == 0 || mapping_write_code(tid, edit->address, edit->after, edit->size);
}

static bool is_files_code(const struct region *region)
{
    return region && region->path[0] == '/' && region->is_readable && region->is_code &&
           !region->is_writable && !region->is_shared;
}

static enum outcome rewrite(struct fast_thread *thread, struct registers *registers,
                            struct site *site, const struct mappings *mappings)
{
    struct space *space = thread->space;
    pid_t tid = thread->actor->tid;
    uint64_t return_address = registers_address(registers);
    const struct region *region =
        mappings_find(mappings, return_address - SYSCALL_INSTRUCTION_SIZE);
    struct code_window window;
    struct site_code code;
    uint64_t stub = find_free_stub(space, return_address);
    if (!is_files_code(region) || !read_window(&window, thread, region, return_address) ||
        !site_code_plan(&code, &window, registers_number(registers), stub))
        return REFUSED;
    if (!stub)
        return map_stub_page(thread, registers, site, mappings_free_page_below(mappings, region));
    if (!space_pause(thread))
        return BUSY;
    ARRAY_APPEND(space->rewritten, space->rewritten_count, code);
    site->is_rewritten = mapping_write_code(tid, stub, code.stub, STUB_SIZE) &&
                         apply(tid, &code.relay) && apply(tid, &code.jump);
    space_unpause(space);
    if (!site->is_rewritten) {
        install_report_failure(thread, "the program's code cannot be written");
        return REFUSED;
    }
    site_code_repeat(&code, registers);
    registers_set(tid, registers);
    return REWRITTEN;
}

bool sites_count_stop(struct fast_thread *thread, struct registers *registers)
{
    struct int_map *sites = &thread->space->sites;
    struct site *site = int_map_get(sites, registers_address(registers));
    if (!site && sites->count < SITES_MAX) {
        site = allocate(sizeof *site);
        int_map_put(sites, registers_address(registers), site);
    }
    if (!site || site->is_refused || site->is_rewritten ||
        thread->space->rewritten_count == REWRITES_MAX ||
        ++site->stops < thread->fast_path->hot_after)
        return false;
    struct mappings mappings = mappings_read(thread->actor->tid, "maps");
    enum outcome outcome = rewrite(thread, registers, site, &mappings);
    mappings_release(&mappings);
    site->is_refused |= outcome == REFUSED;
    if (outcome == BUSY)
        site->stops -= STOPS_BEFORE_RETRY;
    return outcome == REWRITTEN || outcome == CALL_CANCELLED;
}

const struct site_code *sites_find_stub_call(const struct space *space,
                                             const struct registers *registers)
{
    for (size_t i = 0; i < space->rewritten_count; i++)
        if (site_code_is_stub_call(&space->rewritten[i], registers))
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
        /* For a limited time, because a signal may take the thread away from its call. */
        space->forks_wait_until = is_paused ? 0 : monotonic_ns() + SECOND_NS / 4;
        if (!is_paused)
            return false;
        /* A site that stays rewritten goes on working: its stub makes the call stop. */
        if (!mapping_write_code(stopped->actor->tid, code->jump.address, code->jump.before,
                                code->jump.size)) {
            space->state = SPACE_RETIRED;
            install_report_failure(stopped, "the program's code cannot be put back");
        }
        code->jump.size = 0;
        free(int_map_remove(&space->sites, code->return_address));
    }
    if (is_paused)
        space_unpause(space);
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
    free(space->rewritten);
    free(space->stub_pages);
}
