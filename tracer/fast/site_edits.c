#include "tracer/fast/site_edits.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "tracer/fast/inject.h"

static bool is_in_reach(uint64_t stub, uint64_t site)
{
    return (stub < site ? site - stub : stub - site) < STUB_REACH;
}

/* Stubs are never reused, because a thread may still be on its way out through one. */
uint64_t edits_free_stub(const struct space *space, uint64_t site)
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

enum edit_outcome edits_map_stubs(struct fast_thread *thread, struct registers *registers,
                                  const struct mappings *mappings, const struct region *region)
{
    struct space *space = thread->space;
    uint64_t page = mappings_free_page_below(mappings, region);
    if (!page || !is_in_reach(page, registers_address(registers)))
        page = mappings_free_page_above(mappings, region);
    if (!page || !is_in_reach(page, registers_address(registers)))
        return EDIT_REFUSED;
    if (space_is_being_copied(space))
        return EDIT_BUSY;
    /* Only a hint: if another thread takes the page first, the kernel finds one nearby. */
    const uint64_t arguments[CALL_ARGUMENTS] = {page, STUB_PAGE_SIZE, PROT_READ | PROT_EXEC,
                                                MAP_PRIVATE | MAP_ANONYMOUS, -1};
    int64_t result = inject_call(thread->actor->tid, registers, SYSCALL_mmap, arguments);
    if (!result_is_error(result))
        ARRAY_APPEND(space->stub_pages, space->stub_page_count, (uint64_t)result);
    return EDIT_CALL_CANCELLED;
}

static bool overlap(const struct code_edit *a, const struct code_edit *b)
{
    return a->size && b->size && a->address < b->address + b->size &&
           b->address < a->address + a->size;
}

bool edits_collide(const struct space *space, const struct site_code *code)
{
    for (const struct site_code *other = space->rewritten;
         other < space->rewritten + space->rewritten_count; other++)
        if (overlap(&code->jump, &other->jump) || overlap(&code->relay, &other->relay))
            return true;
    return false;
}

static bool has_edits(const struct space *space, const struct code_range *range)
{
    for (size_t i = 0; i < space->rewritten_count; i++) {
        const struct code_edit *jump = &space->rewritten[i].jump;
        if (jump->size && jump->address >= range->start && jump->address < range->end)
            return true;
    }
    return false;
}

/* Past the most that the list holds, the first one covers all memory. */
static void add_guard(struct guarded_range *guards, size_t *count, uint64_t start, uint64_t end)
{
    if (*count < GUARDS_MAX - 1)
        guards[(*count)++] = (struct guarded_range){start, end};
    else
        guards[0] = (struct guarded_range){0, UINT64_MAX};
}

bool edits_update_guards(const struct fast_thread *thread)
{
    const struct space *space = thread->space;
    struct guarded_range guards[GUARDS_MAX] = {0};
    size_t count = 0;
    add_guard(guards, &count, RECORDER_ADDRESS,
              POOL_ADDRESS + 2UL * POOL_UNITS_MAX * POOL_UNIT_SIZE);
    for (size_t i = 0; i < space->stub_page_count; i++)
        add_guard(guards, &count, space->stub_pages[i], space->stub_pages[i] + STUB_PAGE_SIZE);
    for (size_t i = 0; i < space->code_count; i++)
        if (has_edits(space, &space->code[i]))
            add_guard(guards, &count, space->code[i].start, space->code[i].end);
    return mapping_write_code(thread->actor->tid, RECORDER_ADDRESS + RECORDER_GUARDS_OFFSET, guards,
                              sizeof guards);
}

static bool write_at(int memory, uint64_t address, const void *bytes, size_t size)
{
    return size == 0 || pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* Their stubs lie in a row. */
bool edits_apply(struct fast_thread *thread, size_t first)
{
    const struct site_code *codes = thread->space->rewritten + first;
    size_t count = thread->space->rewritten_count - first;
    uint8_t stubs[STUB_PAGE_SIZE];
    for (size_t i = 0; i < count; i++)
        memcpy(stubs + i * STUB_SIZE, codes[i].stub, STUB_SIZE);
    int memory = mapping_open_memory(thread->actor->tid);
    bool is_written = edits_update_guards(thread) &&
                      write_at(memory, codes->stub_address, stubs, count * STUB_SIZE);
    for (const struct site_code *code = codes; is_written && code < codes + count; code++)
        is_written = write_at(memory, code->relay.address, code->relay.after, code->relay.size) &&
                     write_at(memory, code->jump.address, code->jump.after, code->jump.size);
    if (memory >= 0)
        close(memory);
    return is_written;
}
