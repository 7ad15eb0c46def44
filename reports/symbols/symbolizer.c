#include "reports/symbols/symbolizer.h"

#include <stdlib.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/elf/elf_file.h"
#include "common/elf/kept_module.h"
#include "reports/symbols/module_files.h"
#include "reports/symbols/readable_name.h"
#include "reports/symbols/symbol_table.h"

struct known_module {
    struct code_module identity;
    Elf *elf, *debug_elf;
    bool is_read;
    struct symbol_table symbols;
    struct debug_info *debug_info;
    struct int_map places; /* by offset */
};

struct symbolizer {
    char *run_directory; /* or NULL */
    size_t module_count;
    struct known_module *modules;
};

struct symbolizer *symbolizer_create(const char *run_directory)
{
    struct symbolizer *symbolizer = allocate(sizeof *symbolizer);
    symbolizer->run_directory = run_directory ? copy_string(run_directory) : NULL;
    return symbolizer;
}

static void destroy_place(void *untyped)
{
    struct code_place *place = untyped;
    source_frames_destroy(place->frames, place->frame_count);
    free(place);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    for (size_t i = 0; i < symbolizer->module_count; i++) {
        struct known_module *module = &symbolizer->modules[i];
        int_map_clear(&module->places, destroy_place);
        debug_info_destroy(module->debug_info);
        symbol_table_release(&module->symbols);
        elf_end(module->elf);
        elf_end(module->debug_elf);
        free(module->identity.path);
        free(module->identity.build_id);
    }
    free(symbolizer->modules);
    free(symbolizer->run_directory);
    free(symbolizer);
}

/* Without a build id, a file of the same name outside the image would pass for the right one. */
static Elf *open_module(const struct symbolizer *symbolizer, const struct code_module *module)
{
    char *kept =
        symbolizer->run_directory ? kept_module_path(symbolizer->run_directory, module) : NULL;
    Elf *elf = kept ? elf_file_open(kept) : NULL;
    free(kept);
    return elf ? elf : module_file_open(module->path, module->build_id);
}

static struct known_module *find_module(struct symbolizer *symbolizer,
                                        const struct code_module *wanted)
{
    for (size_t i = 0; i < symbolizer->module_count; i++) {
        const struct code_module *known = &symbolizer->modules[i].identity;
        if (strcmp(known->build_id, wanted->build_id) == 0 &&
            strcmp(known->path, wanted->path) == 0)
            return &symbolizer->modules[i];
    }
    ARRAY_APPEND(symbolizer->modules, symbolizer->module_count,
                 (struct known_module){{copy_string(wanted->path), copy_string(wanted->build_id)},
                                       .elf = open_module(symbolizer, wanted)});
    return &symbolizer->modules[symbolizer->module_count - 1];
}

void symbolizer_offer_file(struct symbolizer *symbolizer, const struct code_module *module,
                           const char *path)
{
    struct known_module *known = find_module(symbolizer, module);
    if (!known->elf && !known->is_read && *module->build_id)
        known->elf = module_file_open(path, module->build_id);
}

/* Its lines and inlined frames take longer to load than all else, and tell a user nothing. */
static bool is_c_library(const char *path)
{
    static const char *const names[] = {"libc.so", "libc-2", "libpthread", "ld-linux", "ld-2"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(basename(path), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static void read_module(struct known_module *module)
{
    module->is_read = true;
    module->debug_elf = module_debug_file_open(&module->identity, module->elf);
    symbol_table_add(&module->symbols, module->elf);
    symbol_table_add(&module->symbols, module->debug_elf);
    if (!is_c_library(module->identity.path) &&
        !(module->debug_info = debug_info_create(module->elf)))
        module->debug_info = debug_info_create(module->debug_elf);
}

/* The symbol has the public name, and a static C++ function's namespace. DWARF has the name of a
 * Fortran program, and knows a C function that only looks like Fortran. */
static void name_by_symbol(struct source_frame *frame, const char *symbol)
{
    if (!symbol || (frame->function &&
                    (strcmp(symbol, frame->function) == 0 || strcmp(symbol, "MAIN__") == 0)))
        return;
    free(frame->function);
    frame->function = readable_name(symbol);
}

const struct code_place *symbolizer_locate(struct symbolizer *symbolizer,
                                           const struct code_module *module, uint64_t offset)
{
    struct known_module *known = find_module(symbolizer, module);
    struct code_place *place = int_map_get(&known->places, offset);
    if (place)
        return place;
    if (!known->is_read)
        read_module(known);
    place = allocate(sizeof *place);
    place->frames = debug_info_frames(known->debug_info, offset, &place->frame_count);
    name_by_symbol(place->frames,
                   symbol_table_find(&known->symbols, offset, &place->function_start));
    int_map_put(&known->places, offset, place);
    return place;
}

uint64_t symbolizer_find_function(struct symbolizer *symbolizer, const struct code_module *module,
                                  const char *symbol)
{
    return symbol_table_address(&find_module(symbolizer, module)->symbols, symbol);
}

const char *symbolizer_missing_file(const struct symbolizer *symbolizer, size_t *cursor)
{
    while (*cursor < symbolizer->module_count) {
        const struct known_module *module = &symbolizer->modules[(*cursor)++];
        if (module->is_read && !module->elf && !module->debug_elf &&
            module->identity.path[0] == '/')
            return module->identity.path;
    }
    return NULL;
}
