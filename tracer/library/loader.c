/* Gets the interposer into a program without touching its environment. The program's DT_DEBUG entry
 * becomes a DT_NEEDED for a moment, and the dynamic linker's open of that name is answered with a
 * file in memory. So the interposer comes last, and needs nothing from the host's file systems. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/embed.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/elf/elf_file.h"
#include "common/launch/proc.h"
#include "tracer/fast/inject.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/mappings.h"
#include "tracer/library/state.h"
#include "tracer/stacks/symbol_list.h"

EMBED_FILE(interposer_image, "interposer.so");

enum {
    /* The kernel starts a stack with 128 KiB, and the dynamic linker uses a few. */
    NAME_DEPTH = 96 * 1024,
    AUXILIARY_MAX = 64,
};

static uint64_t auxiliary_value(pid_t tid, uint64_t type)
{
    Elf64_auxv_t vector[AUXILIARY_MAX] = {0};
    char path[PROC_PATH_SIZE];
    proc_read(proc_path(path, tid, "auxv"), (char *)vector, sizeof vector);
    for (size_t i = 0; i < AUXILIARY_MAX; i++)
        if (vector[i].a_type == type)
            return vector[i].a_un.a_val;
    return 0;
}

/* The module whose image starts at `base`, and its code; or NULL. */
static const struct loaded_module *module_from(struct address_space *space, uint64_t base,
                                               struct address_range *code)
{
    const struct region *region = address_space_region(space, base);
    while (region && !region->is_code)
        region = address_space_region(space, region->end);
    if (!region)
        return NULL;
    *code = (struct address_range){region->start, region->end};
    return address_space_module(space, region->start);
}

/* The address of the program's dynamic entry with this tag, or 0. */
static uint64_t find_entry(pid_t tid, const struct loaded_module *program, int64_t tag,
                           Elf64_Dyn *entry)
{
    size_t count = 0;
    const Elf64_Phdr *segments = elf64_getphdr(program->elf);
    if (segments)
        elf_getphdrnum(program->elf, &count);
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type != PT_DYNAMIC)
            continue;
        for (uint64_t at = program->bias + segments[i].p_vaddr;
             app_memory_read(tid, at, entry, sizeof *entry) && entry->d_tag != DT_NULL;
             at += sizeof *entry)
            if (entry->d_tag == tag)
                return at;
    }
    return 0;
}

/* The app has the same vDSO as we do. */
static uint64_t find_clock(pid_t tid)
{
    void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    uint64_t own = vdso ? (uint64_t)dlsym(vdso, VDSO_CLOCK_NAME) : 0;
    return own ? own - getauxval(AT_SYSINFO_EHDR) + auxiliary_value(tid, AT_SYSINFO_EHDR) : 0;
}

static const char *study_linker(struct interposer *interposer, struct address_space *space,
                                pid_t tid)
{
    uint64_t base = auxiliary_value(tid, AT_BASE);
    const struct loaded_module *linker =
        base ? module_from(space, base, &interposer->linker) : NULL;
    if (!linker)
        return "it is not a dynamically linked 64-bit program that can be read";
    struct symbol_list symbols = symbol_list_of(linker->elf, SHT_DYNSYM);
    if (!symbol_list_value(&symbols, "_rtld_global"))
        return "it does not use the GNU C library";
    interposer->debug_value = linker->bias + symbol_list_value(&symbols, "_r_debug");

    interposer->settings.imports[IMPORT_clock_gettime] = find_clock(tid);
    uint64_t *guard = &interposer->settings.pointer_guard; /* glibc takes the second random word */
    app_memory_read(tid, auxiliary_value(tid, AT_RANDOM) + sizeof *guard, guard, sizeof *guard);
    return NULL;
}

static const char *add_needed_entry(struct interposer *interposer, const char *path,
                                    struct address_space *space, pid_t tid)
{
    const struct loaded_module *program =
        address_space_module(space, auxiliary_value(tid, AT_ENTRY));
    Elf64_Dyn names, entry;
    struct registers registers;
    if (!program || !find_entry(tid, program, DT_STRTAB, &names) ||
        !(interposer->debug_entry = find_entry(tid, program, DT_DEBUG, &entry)) ||
        !registers_get(tid, &registers))
        return "it has no DT_DEBUG entry";
    uint64_t name = registers_scratch(&registers, NAME_DEPTH);
    entry = (Elf64_Dyn){DT_NEEDED, {name - program->bias - names.d_un.d_ptr}};
    if (!mapping_write_code(tid, name, path, strlen(path) + 1) ||
        !mapping_write_code(tid, interposer->debug_entry, &entry, sizeof entry))
        return "its memory cannot be written";
    return NULL;
}

const char *loader_name_interposer(struct interposer *interposer, const char *path, pid_t tid)
{
    /* Once it is named, a program that cannot have it would not start. */
    int trial = memfd_create("trial", MFD_CLOEXEC);
    if (trial < 0)
        return "memfd_create is not allowed, perhaps by vm.memfd_noexec";
    close(trial);
    struct address_space *space = address_space_create(tid);
    const char *failure = study_linker(interposer, space, tid);
    if (!failure)
        failure = add_needed_entry(interposer, path, space, tid);
    address_space_destroy(space);
    return failure;
}

void library_save_interposer(const struct library *library)
{
    /* Without it, the core is still worth having. */
    if (library && access(library->interposer_path, F_OK) != 0)
        replace_whole_file(library->interposer_path, interposer_image,
                           interposer_image_end - interposer_image, 0600, &(struct error){0});
}

static bool names_interposer(const struct library_thread *thread, uint64_t address)
{
    struct text name = app_memory_copy_string(thread->actor->tid, address);
    bool is_equal = text_equal(name, text_of(thread->library->interposer_path));
    free((char *)name.data);
    return is_equal;
}

static void open_interposer(struct library_thread *thread, struct registers *registers,
                            uint64_t path_address)
{
    struct interposer *interposer = thread->interposer;
    pid_t tid = thread->actor->tid;
    struct registers returned = *registers;
    const uint64_t arguments[CALL_ARGUMENTS] = {
        path_address + strlen(thread->library->interposer_path) - strlen(INTERPOSER_NAME),
        MFD_CLOEXEC};
    int64_t fd = inject_call(tid, registers, SYSCALL_memfd_create, arguments);
    char path[PROC_PATH_SIZE];
    struct pool *pool = pool_open(proc_path(path, tid, "fd/%d", (int)fd), SLOT_SIZE);
    interposer->image = pool ? pool_slot_create(pool, 1) : NULL;
    pool_release(pool);
    if (interposer->image)
        memcpy(interposer->image->memory, interposer_image,
               interposer_image_end - interposer_image);
    interposer->stage = INTERPOSER_OPEN;
    registers_cancel_call(&returned);
    registers_set_result(&returned, fd);
    registers_set(tid, &returned);

    Elf64_Dyn entry = {DT_DEBUG, {interposer->debug_value}};
    mapping_write_code(tid, interposer->debug_entry, &entry, sizeof entry);
}

static void anchor_slots(struct library_thread *thread, struct registers *registers, uint64_t fd)
{
    const uint64_t arguments[CALL_ARGUMENTS] = {0, getpagesize(), PROT_READ | PROT_WRITE,
                                                MAP_SHARED, fd};
    thread->interposer->settings.anchor =
        inject_call(thread->actor->tid, registers, SYSCALL_mmap, arguments);
    thread->interposer->stage = INTERPOSER_ANCHORED;
}

static bool find_interposer(struct interposer *interposer, struct address_space *space)
{
    const struct region *region;
    for (size_t i = 0; (region = address_space_region_at(space, i)); i++)
        if (region->is_code && strstr(region->path, INTERPOSER_NAME))
            break;
    if (!region)
        return false;
    size_t size = interposer_image_end - interposer_image;
    char *image = copy_bytes(interposer_image, size);
    Elf *elf = elf_file_of_image(image, size);
    struct symbol_list symbols = symbol_list_of(elf, SHT_SYMTAB);
    uint64_t bias = address_space_module(space, region->start)->bias;
    interposer->code = (struct address_range){region->start, region->end};
    interposer->state = bias + symbol_list_value(&symbols, "interposer_state");
    interposer->stubs = bias + symbol_list_value(&symbols, "interposer_stubs");
    elf_end(elf);
    free(image);
    return true;
}

/* With a NULL path, all but the program, which calls its own functions directly. */
static void redirect_libraries(struct library_thread *thread, const char *path)
{
    const struct interposer *interposer = thread->interposer;
    struct address_space *space = library_address_space(thread);
    const struct region *program = address_space_region(space, interposer->debug_entry), *region;
    for (size_t i = 0; (region = address_space_region_at(space, i)); i++) {
        if (!region->is_code || region->path[0] != '/' || region->start == interposer->code.start ||
            region->start == interposer->linker.start)
            continue;
        if (path ? strcmp(region->path, path) == 0
                 : !program || strcmp(region->path, program->path) != 0)
            symbols_redirect(thread, region->start);
    }
    library_forget_address_space(thread->library);
}

static void start_interposer(struct library_thread *thread)
{
    struct interposer *interposer = thread->interposer;
    interposer->settings.uses_cycles = thread->library->clock->uses_cycles;
    bool has_clock =
        interposer->settings.uses_cycles || interposer->settings.imports[IMPORT_clock_gettime];
    library_forget_address_space(thread->library);
    if (!has_clock || !find_interposer(interposer, library_address_space(thread)) ||
        !app_memory_write(thread->actor->tid, interposer->state, &interposer->settings,
                          sizeof interposer->settings)) {
        interposer->stage = INTERPOSER_FAILED;
        library_note(thread, "the interposer could not be started");
        return;
    }
    interposer->stage = INTERPOSER_READY;
    redirect_libraries(thread, NULL);
}

/* The dynamic linker closes a library once it is mapped, and before any symbol is looked up. */
static void redirect_closing_library(struct library_thread *thread, int fd)
{
    char link[PROC_PATH_SIZE];
    char *path = proc_link(proc_path(link, thread->actor->tid, "fd/%d", fd));
    library_forget_address_space(thread->library);
    if (path)
        redirect_libraries(thread, path);
    free(path);
}

bool loader_take_call(struct library_thread *thread, struct registers *registers)
{
    enum interposer_stage stage = thread->interposer->stage;
    int number = registers_number(registers);
    uint64_t arguments[CALL_ARGUMENTS];
    registers_arguments(registers, arguments);
    if (stage == INTERPOSER_NAMED && (number == SYSCALL_openat || number == SYSCALL_open) &&
        names_interposer(thread, arguments[number == SYSCALL_openat])) {
        open_interposer(thread, registers, arguments[number == SYSCALL_openat]);
        return true;
    }
    if (number == SYSCALL_close && stage == INTERPOSER_OPEN)
        anchor_slots(thread, registers, arguments[0]);
    else if (number == SYSCALL_close && stage == INTERPOSER_ANCHORED)
        start_interposer(thread);
    else if (number == SYSCALL_close && stage == INTERPOSER_READY)
        redirect_closing_library(thread, (int)arguments[0]);
    return stage == INTERPOSER_OPEN || stage == INTERPOSER_ANCHORED;
}
