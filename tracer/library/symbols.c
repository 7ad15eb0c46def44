/* Points a library's selected symbols at stubs. Every way of finding a function, lazy or not, by
 * PLT, GOT or dlsym, then finds its stub, and no code is changed. */
#include <fnmatch.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/mappings.h"
#include "tracer/library/selection.h"
#include "tracer/library/slot_reader.h"
#include "tracer/library/state.h"
#include "tracer/stacks/symbol_list.h"

#define FUNCTIONS_AT(interposer)                                                                   \
    ((interposer)->state + offsetof(struct interposer_state, functions))

enum {
    /* The mark of a function with scalable vectors, which a system call of ours would cut short. */
    OWN_CONVENTION = 0x80
};

/* The interposer's functions, of which the first `old_count` are in the app already. */
struct function_table {
    struct stubbed_function *rows;
    uint32_t old_count, count;
    struct int_map by_key;
    bool is_full;
};

static uint64_t path_key(const char *path)
{
    return (uint64_t)strlen(path) << 32 | libdeflate_crc32(0, path, strlen(path));
}

bool module_belongs_to_mpi(struct library *library, const struct loaded_module *module)
{
    /* Open MPI's plug-ins, ROMIO among them, define none of its functions. */
    return int_map_get(&library->mpi_modules, path_key(module->path)) ||
           fnmatch("?(lib)mca_*", basename(module->path), FNM_EXTMATCH) == 0;
}

static const char *function_at(const struct symbol_list *list, size_t index)
{
    int type = ELF64_ST_TYPE(list->symbols[index].st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC ? symbol_list_name(list, index) : NULL;
}

static struct symbol_origin origin_of(struct function_selection *selection,
                                      const struct symbol_list *list)
{
    struct symbol_origin origin = {0};
    for (size_t i = 0; i < list->count; i++) {
        const char *name = function_at(list, i);
        if (!name)
            continue;
        origin.is_mpi = origin.is_mpi || symbol_marks_mpi(name);
        origin.tracks_mpi = origin.tracks_mpi || functions_takes_mpi_symbol(selection, name);
        /* Before glibc 2.34 these were in libraries of their own. */
        origin.is_libc |= strcmp(name, "siglongjmp") == 0 || strcmp(name, "dladdr") == 0;
    }
    return origin;
}

/* Any other MPI has constants that we do not know. */
static enum mpi_flavor flavor_of(const struct loaded_module *module, const struct symbol_list *list)
{
    if (fnmatch("libmpi_abi*", basename(module->path), 0) == 0)
        return FLAVOR_STANDARD;
    if (symbol_list_value(list, "ompi_mpi_comm_world"))
        return FLAVOR_OPEN_MPI;
    return symbol_list_value(list, "MPIR_Dup_fn") ? FLAVOR_MPICH : FLAVOR_UNKNOWN;
}

static bool is_needed(enum import import, enum mpi_flavor flavor)
{
    if (import == IMPORT_PMPI_Comm_f2c || import == IMPORT_PMPI_Type_f2c)
        return flavor == FLAVOR_OPEN_MPI;
    if (import == IMPORT_PMPI_Get_elements_x)
        return flavor == FLAVOR_STANDARD;
    return import != IMPORT_PMPI_Group_from_session_pset && import != IMPORT_PMPI_Group_rank;
}

/* Open MPI 6 has its functions in one library, and the objects that tell its flavor in another.
 * The standard ABI may be a layer over a library of another flavor, so the first of each holds. */
static void import_mpi(struct library_thread *thread, const struct symbol_list *list, uint64_t bias,
                       enum mpi_flavor flavor)
{
    static const char *const names[] = {
#define AS_STRING(name) #name,
        INTERPOSER_IMPORTS(AS_STRING)};
    struct interposer *interposer = thread->interposer;
    struct interposer_settings *settings = &interposer->settings;
    bool has_functions = symbol_list_value(list, "PMPI_Comm_group");
    /* An MPI that was unloaded may be loaded again, somewhere else. */
    if (has_functions && flavor && flavor == settings->flavor)
        settings->imports[IMPORT_PMPI_Comm_group] = 0;
    bool takes_functions = has_functions && !settings->imports[IMPORT_PMPI_Comm_group];
    if (!interposer->flavor)
        interposer->flavor = flavor;
    bool is_whole = true;
    for (int i = IMPORT_clock_gettime + 1; i < IMPORT_COUNT; i++) {
        uint64_t value = takes_functions ? symbol_list_value(list, names[i]) : 0;
        if (takes_functions)
            settings->imports[i] = value ? bias + value : 0;
        is_whole &= settings->imports[i] || !is_needed(i, interposer->flavor);
    }
    settings->flavor = is_whole ? interposer->flavor : FLAVOR_UNKNOWN;
    app_memory_write(thread->actor->tid, interposer->state, settings, sizeof *settings);
}

static uint64_t key_of(const struct stubbed_function *function)
{
    return function->target ^ hash_bits(function->name, 64);
}

static bool read_table(const struct library_thread *thread, struct function_table *table)
{
    table->rows = allocate(FUNCTION_LIMIT * sizeof *table->rows);
    table->count = table->old_count = thread->interposer->function_count;
    if (table->count && !app_memory_read(thread->actor->tid, FUNCTIONS_AT(thread->interposer),
                                         table->rows, table->count * sizeof *table->rows))
        return false;
    for (uint32_t i = 0; i < table->count; i++)
        int_map_put(&table->by_key, key_of(&table->rows[i]), &table->rows[i]);
    return true;
}

/* Returns its index, or -1. Aliases share a stub, as does a library that is loaded again. */
static int64_t enter_function(struct function_table *table, struct stubbed_function function,
                              bool is_indirect)
{
    const struct stubbed_function *known = int_map_get(&table->by_key, key_of(&function));
    if (known && (known->treatment == TREAT_RESOLVER) == is_indirect)
        return known - table->rows;
    if (table->count + is_indirect >= FUNCTION_LIMIT) {
        table->is_full = true;
        return -1;
    }
    struct stubbed_function *row = &table->rows[table->count];
    table->count += 1 + is_indirect;
    row[0] = row[is_indirect] = function;
    if (is_indirect)
        row->treatment = TREAT_RESOLVER;
    int_map_put(&table->by_key, key_of(row), row);
    return row - table->rows;
}

/* Changes `symbols`, a copy of the list's. Returns whether any was selected. */
static bool redirect(struct library_thread *thread, const struct symbol_list *list, uint64_t bias,
                     const struct symbol_origin *origin, Elf64_Sym *symbols)
{
    struct function_table table = {0};
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < list->count; i++) {
        const char *name = function_at(list, i);
        struct stubbed_function function;
        if (!name || symbols[i].st_other & OWN_CONVENTION ||
            !functions_describe(thread->library->selection, name, origin, &function))
            continue;
        is_sound = table.rows || read_table(thread, &table);
        function.target = bias + symbols[i].st_value;
        function.is_of_mpi = functions_name(thread->library->selection, function.name) &&
                             functions_name(thread->library->selection, function.name)->is_mpi;
        int64_t index =
            enter_function(&table, function, ELF64_ST_TYPE(symbols[i].st_info) == STT_GNU_IFUNC);
        if (index >= 0)
            symbols[i].st_value = thread->interposer->stubs + index * FUNCTION_STUB_SIZE - bias;
    }
    size_t added = (table.count - table.old_count) * sizeof *table.rows;
    is_sound = is_sound && table.rows &&
               (!added || app_memory_write(thread->actor->tid,
                                           FUNCTIONS_AT(thread->interposer) +
                                               table.old_count * sizeof *table.rows,
                                           table.rows + table.old_count, added));
    if (is_sound)
        thread->interposer->function_count = table.count;
    if (table.is_full)
        library_note(thread, "more than 16,384 functions are selected");
    int_map_clear(&table.by_key, NULL);
    free(table.rows);
    return is_sound;
}

static void note_module(const struct library_thread *thread, const struct loaded_module *module)
{
    char *reason = format_string("the symbols of %s cannot be changed", module->path);
    library_note(thread, reason);
    free(reason);
}

void symbols_redirect(struct library_thread *thread, uint64_t code_address)
{
    struct library *library = thread->library;
    struct address_space *space = library_address_space(thread);
    const struct loaded_module *module = address_space_module(space, code_address);
    const struct region *code = address_space_region(space, code_address);
    slot_readers_forget_code(thread, (struct address_range){code->start, code->end});

    pid_t tid = thread->actor->tid;
    struct symbol_list list = symbol_list_of(module->elf, SHT_DYNSYM);
    size_t size = list.count * sizeof(Elf64_Sym);
    Elf64_Sym *symbols = allocate(size);
    if (!list.count || !app_memory_read(tid, module->bias + list.address, symbols, size)) {
        note_module(thread, module);
    } else if (memcmp(symbols, list.symbols, size) == 0) {
        struct symbol_origin origin = origin_of(library->selection, &list);
        enum mpi_flavor flavor = flavor_of(module, &list);
        /* A program may have its own copy of Open MPI's objects. */
        if (origin.is_mpi || (flavor && strstr(module->path, ".so"))) {
            int_map_put(&library->mpi_modules, path_key(module->path), library);
            thread->interposer->tracks_mpi |= origin.tracks_mpi;
            import_mpi(thread, &list, module->bias, flavor);
        }
        if (redirect(thread, &list, module->bias, &origin, symbols) &&
            !mapping_write_code(tid, module->bias + list.address, symbols, size))
            note_module(thread, module);
    }
    free(symbols);
}
