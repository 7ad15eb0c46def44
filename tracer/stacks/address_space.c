#include "tracer/stacks/address_space.h"

#include <gelf.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/elf/elf_file.h"
#include "common/launch/proc.h"
#include "tracer/inspect/app_memory.h"

enum {
    BLOCK_SIZE = 4096,
    CACHED_BLOCKS = 16,
    IMAGE_SIZE_MAX = 256 << 20,
};

struct address_space {
    pid_t tid;
    struct mappings mappings;
    struct loaded_module **modules;     /* of each region, once it is asked for */
    uint64_t block_ends[CACHED_BLOCKS]; /* 0 for an empty one */
    char blocks[CACHED_BLOCKS][BLOCK_SIZE];
};

struct address_space *address_space_create(pid_t tid)
{
    struct address_space *space = allocate(sizeof *space);
    space->tid = tid;
    space->mappings = mappings_read(tid, "maps");
    space->modules = allocate(space->mappings.count * sizeof(struct loaded_module *));
    return space;
}

void address_space_destroy(struct address_space *space)
{
    if (!space)
        return;
    for (size_t i = 0; i < space->mappings.count; i++) {
        struct loaded_module *module = space->modules[i];
        if (!module)
            continue;
        dwarf_cfi_end(module->cfi);
        elf_end(module->elf);
        free(module->image);
        free(module->path);
        free(module);
    }
    free(space->modules);
    mappings_release(&space->mappings);
    free(space);
}

const struct region *address_space_region(const struct address_space *space, uint64_t address)
{
    return mappings_find(&space->mappings, address);
}

const struct region *address_space_region_at(const struct address_space *space, size_t index)
{
    return index < space->mappings.count ? &space->mappings.regions[index] : NULL;
}

/* For the vDSO, and a file that has been replaced: what is mapped holds the tables too. */
static void rebuild_from_memory(const struct address_space *space, const char *path,
                                struct loaded_module *module)
{
    size_t size = 0;
    for (size_t i = 0; i < space->mappings.count; i++) {
        const struct region *region = &space->mappings.regions[i];
        size_t length = region->end - region->start, end = region->file_offset + length;
        if (strcmp(region->path, path) != 0 || !region->is_readable || region->is_shared ||
            end <= size || end > IMAGE_SIZE_MAX)
            continue;
        module->image = reallocate(module->image, end);
        memset(module->image + size, 0, end - size);
        app_memory_read(space->tid, region->start, module->image + region->file_offset, length);
        size = end;
    }
    if (size < sizeof(Elf64_Ehdr))
        return;
    Elf64_Ehdr *header = (Elf64_Ehdr *)module->image;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0; /* sections are not mapped */
    module->elf = elf_file_of_image(module->image, size);
}

static uint64_t find_bias(Elf *elf, const struct region *region)
{
    uint64_t file_start = region->start - region->file_offset;
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            segment.p_offset < region->end - file_start &&
            region->file_offset < segment.p_offset + segment.p_filesz)
            return file_start + segment.p_offset - segment.p_vaddr;
    return file_start;
}

static struct loaded_module *load_module(const struct address_space *space,
                                         const struct region *region)
{
    struct loaded_module *module = allocate(sizeof *module);
    module->path = copy_string(region->path);
    if (!proc_drop_deleted_mark(module->path) && region->path[0] == '/') {
        char *path = format_string("/proc/%d/root%s", space->tid, region->path);
        module->elf = elf_file_open(path);
        free(path);
    }
    if (!module->elf)
        rebuild_from_memory(space, region->path, module);
    module->bias = find_bias(module->elf, region);
    module->cfi = module->elf ? dwarf_getcfi_elf(module->elf) : NULL;
    return module;
}

const struct loaded_module *address_space_module(struct address_space *space, uint64_t address)
{
    const struct region *region = address_space_region(space, address);
    if (!region || !region->is_code || !region->path[0])
        return NULL;
    struct loaded_module **module = &space->modules[region - space->mappings.regions];
    return *module ? *module : (*module = load_module(space, region));
}

bool address_space_read(void *untyped, uint64_t address, void *bytes, size_t size)
{
    struct address_space *space = untyped;
    while (size) {
        size_t slot = address / BLOCK_SIZE % CACHED_BLOCKS, at = address % BLOCK_SIZE;
        uint64_t end = address - at + BLOCK_SIZE;
        if (!end || space->block_ends[slot] != end) {
            if (!app_memory_read(space->tid, address - at, space->blocks[slot], BLOCK_SIZE))
                return false;
            space->block_ends[slot] = end;
        }
        size_t part = size < BLOCK_SIZE - at ? size : BLOCK_SIZE - at;
        bytes = mempcpy(bytes, space->blocks[slot] + at, part);
        address += part;
        size -= part;
    }
    return true;
}

void address_space_forget_memory(struct address_space *space)
{
    memset(space->block_ends, 0, sizeof space->block_ends);
}
