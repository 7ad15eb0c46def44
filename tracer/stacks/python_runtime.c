#include "tracer/stacks/python_runtime.h"

#include <string.h>

#include "common/base/memory.h"
#include "tracer/stacks/symbol_list.h"

enum {
    FIRST_WITH_TABLE = 13,
    TABLE_FREE_THREADED = 16,
    NONE = -1,
};

/* In the order of the structure's members, for a 64-bit CPU. From 3.13 on, _PyRuntime starts with a
 * table of such offsets, and these are the places in that table. */
static const struct python_layout layouts[] = {
    {9, 32, 0, 8, 8, 176, 24, NONE, 24, 32, 104, 0, 104, 112, 40, 120, 0},
    {10, 32, 0, 8, 8, 176, 24, NONE, 24, 32, 96, 0, 104, 112, 40, 120, 0},
    {11, 40, 0, 16, 8, 152, 56, 8, 48, 32, 56, 68, 112, 120, 72, 136, 184},
    {12, 40, 0, 72, 8, 136, 56, 0, 8, 0, 56, 70, 112, 120, 68, 136, 192},
    {13, 40, 64, 72, 168, 192, 184, NONE, 232, 240, 248, 264, 280, 288, 312, 304, 344},
    {14, 40, 64, 72, 192, 216, 208, NONE, 256, 264, 272, 288, 320, 328, 352, 344, 384},
};

static int minor_version(struct address_space *space, const struct symbol_list *symbols,
                         uint64_t bias)
{
    uint64_t address = symbol_list_value(symbols, "Py_Version"), version = 0;
    if (!address) /* it came with 3.11; these came with 3.10 and 3.9 */
        return symbol_list_value(symbols, "PyIter_Send")       ? 10
               : symbol_list_value(symbols, "PyFrame_GetBack") ? 9
                                                               : 0;
    address_space_read(space, bias + address, &version, sizeof version);
    return version >> 24 == 3 ? (int)(version >> 16 & 0xff) : 0;
}

static bool read_table(struct address_space *space, uint64_t table, struct python_layout *layout)
{
    char cookie[8];
    uint64_t value;
    if (!address_space_read(space, table, cookie, sizeof cookie) ||
        memcmp(cookie, "xdebugpy", sizeof cookie) != 0 ||
        !address_space_read(space, table + TABLE_FREE_THREADED, &value, sizeof value) || value)
        return false;
    uint16_t offsets[sizeof *layout / sizeof(uint16_t)];
    memcpy(offsets, layout, sizeof offsets);
    for (size_t i = 1; i < COUNT_OF(offsets); i++) {
        if (offsets[i] == (uint16_t)NONE)
            continue;
        if (!address_space_read(space, table + offsets[i], &value, sizeof value) ||
            value > INT16_MAX)
            return false;
        offsets[i] = (uint16_t)value;
    }
    memcpy(layout, offsets, sizeof offsets);
    return true;
}

static struct python_runtime runtime_in(struct address_space *space,
                                        const struct loaded_module *module)
{
    struct symbol_list symbols = symbol_list_of(module->elf, SHT_DYNSYM);
    const Elf64_Sym *loop = symbol_list_find(&symbols, "_PyEval_EvalFrameDefault");
    if (!loop)
        return (struct python_runtime){0};
    uint64_t bias = module->bias, state = symbol_list_value(&symbols, "_PyRuntime");
    struct python_runtime runtime = {
        .module = module,
        .state = bias + state,
        .loop_start = bias + loop->st_value,
        .loop_end = bias + loop->st_value + loop->st_size,
        .is_initialized = bias + symbol_list_value(&symbols, "Py_IsInitialized"),
        .own_thread = bias + symbol_list_value(&symbols, "PyGILState_GetThisThreadState")};
    int minor = minor_version(space, &symbols, bias);
    /* Such a build has two more pointers at the start of every object. */
    if (!state || runtime.is_initialized == bias || runtime.own_thread == bias ||
        (minor < FIRST_WITH_TABLE && symbol_list_value(&symbols, "_Py_ForgetReference")))
        return runtime;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].minor == minor)
            runtime.layout = layouts[i];
    if (runtime.layout.minor >= FIRST_WITH_TABLE &&
        !read_table(space, runtime.state, &runtime.layout))
        runtime.layout = (struct python_layout){0};
    return runtime;
}

struct python_runtime python_runtime_find(struct address_space *space)
{
    struct python_runtime runtime = {0};
    bool is_program = true;
    const struct region *region;
    for (size_t i = 0; !runtime.module && (region = address_space_region_at(space, i)); i++) {
        if (!region->is_code || region->path[0] != '/')
            continue;
        const char *name = basename(region->path);
        if (is_program || strncmp(name, "python", 6) == 0 || strncmp(name, "libpython", 9) == 0)
            runtime = runtime_in(space, address_space_module(space, region->start));
        is_program = false;
    }
    return runtime;
}
