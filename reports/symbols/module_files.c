#include "reports/symbols/module_files.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/elf/elf_file.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

Elf *module_file_open(const char *path, const char *build_id)
{
    Elf *elf = path[0] == '/' ? elf_file_open(path) : NULL;
    char *found_id = elf_file_build_id(elf);
    bool matches = strcmp(found_id, build_id) == 0;
    free(found_id);
    if (matches)
        return elf;
    elf_end(elf);
    return NULL;
}

static Elf *try_path(char *path, const char *build_id)
{
    Elf *elf = module_file_open(path, build_id);
    free(path);
    return elf;
}

Elf *module_debug_file_open(const struct code_module *module, Elf *elf)
{
    static const struct {
        const char *before, *after; /* the module's directory */
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
    const char *id = module->build_id;
    if (strlen(id) <= 2)
        return NULL;
    Elf *debug =
        try_path(format_string(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2), id);
    const char *link = elf ? dwelf_elf_gnu_debuglink(elf, &(GElf_Word){0}) : NULL;
    int directory_size = (int)(basename(module->path) - module->path);
    for (size_t i = 0; link && !debug && i < COUNT_OF(places); i++)
        debug = try_path(format_string("%s%.*s%s%s", places[i].before, directory_size, module->path,
                                       places[i].after, link),
                         id);
    return debug;
}
