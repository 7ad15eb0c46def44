#include "reports/symbols/debug_info.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "reports/symbols/readable_name.h"

enum {
    NESTING_MAX = 256
};

struct unit_range {
    Dwarf_Addr start, end;
    Dwarf_Die unit;
    Dwarf_Die contents; /* the unit itself, or its part in a .dwo file */
};

struct debug_info {
    Dwarf *dwarf;
    size_t range_count;
    struct unit_range *ranges; /* our own index, because clang writes no .debug_aranges */
};

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &(Dwarf_Attribute){0}));
}

const char *die_symbol(Dwarf_Die *die)
{
    const char *symbol = die_string(die, DW_AT_linkage_name);
    return symbol ? symbol : die_string(die, DW_AT_name);
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t fallback)
{
    Dwarf_Word number;
    Dwarf_Attribute found;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? fallback
                                                                                  : number;
}

Dwarf_Die *die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &(Dwarf_Attribute){0}), type);
}

struct debug_info *debug_info_create(Elf *elf)
{
    struct debug_info *info = allocate(sizeof *info);
    info->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    struct unit_range range;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &range.unit,
                                                &range.contents) == 0;) {
        if (!range.contents.addr)
            range.contents = range.unit;
        Dwarf_Addr base;
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
            if (range.start) /* the linker leaves discarded code at 0 */
                ARRAY_APPEND(info->ranges, info->range_count, range);
    }
    if (info->range_count)
        return info;
    debug_info_destroy(info);
    return NULL;
}

void debug_info_destroy(struct debug_info *info)
{
    if (!info)
        return;
    dwarf_end(info->dwarf);
    free(info->ranges);
    free(info);
}

static bool covers(Dwarf_Die *die, uint64_t address)
{
    Dwarf_Addr start;
    return dwarf_haspc(die, address) > 0 && (dwarf_lowpc(die, &start) != 0 || start);
}

/* A function may be defined inside a namespace, a class, a Fortran module or another function. */
static bool find_function(Dwarf_Die *parent, uint64_t address, int depth, Dwarf_Die *function)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (&child, parent) {
        if (dwarf_tag(&child) == DW_TAG_subprogram && covers(&child, address)) {
            *function = child;
            return true;
        }
        if (depth < NESTING_MAX && find_function(&child, address, depth + 1, function))
            return true;
    }
    return false;
}

static bool enter_inner_scope(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    FOR_EACH_CHILD (&child, scope) {
        if (dwarf_tag(&child) != DW_TAG_subprogram && covers(&child, address)) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static void set_line(struct source_frame *frame, Dwarf_Die *unit, const char *file, int line)
{
    if (!file || line <= 0)
        return;
    const char *directory = die_string(unit, DW_AT_comp_dir);
    frame->file = directory && *directory == '/' ? path_join(directory, file) : copy_string(file);
    frame->line = line;
}

static void set_line_of_call(struct source_frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        set_line(frame, unit,
                 dwarf_filesrc(files, die_number(inlined, DW_AT_call_file, SIZE_MAX), NULL, NULL),
                 (int)die_number(inlined, DW_AT_call_line, 0));
}

static char *function_name(Dwarf_Die *function)
{
    const char *symbol = die_string(function, DW_AT_linkage_name);
    const char *name = die_string(function, DW_AT_name);
    if (!symbol && name && strchr(name, '.')) /* the compiler made this function up */
        symbol = name;
    return symbol ? readable_name(symbol) : name ? copy_string(name) : NULL;
}

struct source_frame *debug_info_frames(const struct debug_info *info, uint64_t address,
                                       size_t *count)
{
    struct source_frame *frames = NULL;
    *count = 0;
    ARRAY_APPEND(frames, *count, (struct source_frame){0});
    struct unit_range *range = NULL;
    for (size_t i = 0; info && !range && i < info->range_count; i++)
        if (address >= info->ranges[i].start && address < info->ranges[i].end)
            range = &info->ranges[i];
    if (!range)
        return frames;
    Dwarf_Die scope;
    for (bool found = find_function(&range->contents, address, 0, &scope); found;
         found = enter_inner_scope(&scope, address)) {
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            set_line_of_call(&frames[*count - 1], &range->unit, &scope);
            ARRAY_APPEND(frames, *count, (struct source_frame){.is_inlined = true});
        }
        struct source_frame *frame = &frames[*count - 1];
        if (!frame->scope_count)
            frame->function = function_name(&scope);
        ARRAY_APPEND(frame->scopes, frame->scope_count, scope);
    }
    Dwarf_Line *line = dwarf_getsrc_die(&range->unit, address);
    int number;
    if (dwarf_lineno(line, &number) == 0)
        set_line(&frames[*count - 1], &range->unit, dwarf_linesrc(line, NULL, NULL), number);
    return frames;
}

void source_frames_destroy(struct source_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(frames[i].function);
        free(frames[i].file);
        free(frames[i].scopes);
    }
    free(frames);
}
