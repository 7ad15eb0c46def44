#include "tracer/stacks/variable_memory.h"

#include <gelf.h>
#include <stdlib.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/elf/dwarf_expression.h"
#include "common/elf/elf_file.h"
#include "tracer/arch/unwinding.h"
#include "tracer/stacks/symbol_list.h"

enum {
    FRAME_END_SIZE = 8 * 1024, /* of a large frame, only the two ends: arrays lie between */
    STACK_ARGUMENTS_SIZE = 64,
    STATIC_SIZE = 16 * 1024,
    TARGET_SIZE = 80,
    GLOBAL_SIZE = 256,
    PIECES_MAX = 2048,
    BYTES_MAX = 512 * 1024,
};

struct collector {
    struct snapshot *snapshot;
    struct address_space *space;
    size_t bytes;
};

static bool is_collected(const struct snapshot *snapshot, uint64_t start, uint64_t end)
{
    for (size_t i = 0; i < snapshot->piece_count; i++) {
        const struct memory_piece *piece = &snapshot->pieces[i];
        if (start >= piece->address && end <= piece->address + piece->size)
            return true;
    }
    return false;
}

/* Shared mappings are left alone: they may be a device's, or a file's that is slow to fault in. */
static void collect(struct collector *collector, uint64_t start, uint64_t size)
{
    struct snapshot *snapshot = collector->snapshot;
    uint64_t end = start;
    for (const struct region *region; end - start < size &&
                                      (region = address_space_region(collector->space, end)) &&
                                      region->is_readable && !region->is_shared;)
        end = region->end - start < size ? region->end : start + size;
    size = end - start;
    if (!size || snapshot->piece_count == PIECES_MAX || collector->bytes + size > BYTES_MAX ||
        is_collected(snapshot, start, end))
        return;
    char *bytes = allocate(size);
    if (!address_space_read(collector->space, start, bytes, size)) {
        free(bytes);
        return;
    }
    ARRAY_APPEND(snapshot->pieces, snapshot->piece_count,
                 (struct memory_piece){start, size, bytes});
    collector->bytes += size;
}

static void collect_frame(struct collector *collector, const struct unwind_state *state)
{
    uint64_t stack = state->registers.values[STACK_POINTER];
    if (state->cfa < stack)
        return;
    uint64_t start = stack - RED_ZONE_SIZE, size = state->cfa + STACK_ARGUMENTS_SIZE - start;
    if (size <= 2 * FRAME_END_SIZE) {
        collect(collector, start, size);
    } else {
        collect(collector, start, FRAME_END_SIZE);
        collect(collector, start + size - FRAME_END_SIZE, FRAME_END_SIZE);
    }
}

/* Only into the heap: the rest of a program's own pointers are the linker's. */
static void collect_heap_targets(struct collector *collector, uint64_t start, uint64_t size)
{
    for (uint64_t at = start, word; at < start + size; at += WORD_SIZE) {
        if (!address_space_read(collector->space, at, &word, sizeof word))
            return;
        const struct region *region = address_space_region(collector->space, word);
        if (region && region->path[0] != '/')
            collect(collector, word, TARGET_SIZE);
    }
}

typedef void range_collector(struct collector *collector, uint64_t start, uint64_t size);

/* A Fortran program's own variables are static. */
static void collect_statics(struct collector *collector, const struct loaded_module *program,
                            range_collector *take)
{
    GElf_Phdr segment;
    for (int i = 0; program && program->elf && gelf_getphdr(program->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W))
            take(collector, (program->bias + segment.p_vaddr) / WORD_SIZE * WORD_SIZE,
                 segment.p_memsz < STATIC_SIZE ? segment.p_memsz + WORD_SIZE : STATIC_SIZE);
}

static void collect_targets(struct collector *collector, const struct unwind_state *state)
{
    for (int number = 0; number < PROGRAM_COUNTER; number++)
        if (register_is_known(&state->registers, number))
            collect(collector, state->registers.values[number], TARGET_SIZE);
    uint64_t stack = state->registers.values[STACK_POINTER], word;
    for (uint64_t at = stack; at < state->cfa; at += WORD_SIZE) {
        if (at - stack == FRAME_END_SIZE && state->cfa - at > FRAME_END_SIZE)
            at = state->cfa - FRAME_END_SIZE;
        if (address_space_read(collector->space, at, &word, sizeof word))
            collect(collector, word, TARGET_SIZE);
    }
}

void variable_memory_collect(struct snapshot *snapshot, const struct thread_stack *thread,
                             struct address_space *space)
{
    struct collector collector = {snapshot, space, 0};
    for (size_t i = 0; i < snapshot->piece_count; i++)
        collector.bytes += snapshot->pieces[i].size;
    const struct loaded_module *program = NULL;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct stack_frame *frame = &thread->frames[i];
        collect_frame(&collector, frame->state);
        const struct loaded_module *module =
            address_space_module(space, frame->offset + frame->state->bias);
        if (module && strcmp(module->path, snapshot->program) == 0)
            program = module;
    }
    collect_statics(&collector, program, collect);
    /* Outermost first: the user's own frames are there, should room run out. */
    for (size_t i = thread->frame_count; i-- > 0;)
        collect_targets(&collector, thread->frames[i].state);
    collect_statics(&collector, program, collect_heap_targets);
}

static void collect_globals(struct collector *collector, const struct loaded_module *module,
                            range_collector *take)
{
    struct symbol_list list = symbol_list_of(module->elf, SHT_SYMTAB);
    for (const Elf64_Sym *symbol = list.symbols; symbol && symbol < list.symbols + list.count;
         symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF)
            take(collector, module->bias + symbol->st_value,
                 symbol->st_size < GLOBAL_SIZE ? symbol->st_size : GLOBAL_SIZE);
}

void variable_memory_collect_globals(struct snapshot *snapshot, const struct thread_stack *thread,
                                     struct address_space *space)
{
    struct collector collector = {snapshot, space, 0};
    struct int_map seen = {0};
    /* Outermost first, as the user's own modules are. */
    for (size_t i = thread->frame_count; i-- > 0;) {
        const struct stack_frame *frame = &thread->frames[i];
        const struct loaded_module *module =
            address_space_module(space, frame->offset + frame->state->bias);
        if (!module || int_map_get(&seen, (uintptr_t)module) ||
            !elf_file_has_debug_info(module->elf))
            continue;
        int_map_put(&seen, (uintptr_t)module, &seen);
        collect_statics(&collector, module, collect);
        collect_globals(&collector, module, collect);
        collect_globals(&collector, module, collect_heap_targets);
    }
    int_map_clear(&seen, NULL);
}
