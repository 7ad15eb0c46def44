#include "reports/symbols/call_path.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/symbols/readable_name.h"

static const struct source_frame no_source;

/* Takes `name`. */
static void add_step(struct call_path *path, char *name, struct call_step step)
{
    step.function = display_sentence(text_of(name));
    step.source = step.source ? step.source : &no_source;
    step.depth = path->count;
    ARRAY_APPEND(path->steps, path->count, step);
    free(name);
}

static char *name_without_symbol(const struct code_module *module, uint64_t offset)
{
    if (module->path[0] != '/')
        return copy_string(module->path);
    return format_string("%s+%#" PRIx64, basename(module->path), offset);
}

/* Open MPI's MPI_Abort and MPI_Finalize end in a jump, and so leave no frames of their own. */
static void restore_open_mpi_call(struct call_path *path, const struct snapshot *snapshot,
                                  const struct call_step *step)
{
    static const char *const jumps[][2] = {{OPEN_MPI_ABORT, "MPI_Abort"},
                                           {"ompi_mpi_finalize", "MPI_Finalize"}};
    const char *function = step->place->frames->function;
    const struct stack_frame *caller = path->count ? path->steps[path->count - 1].frame : NULL;
    if (!function || !caller || caller->module == NO_MODULE ||
        strstr(snapshot->modules[caller->module].path, "/libmpi") ||
        strstr(snapshot->modules[caller->module].path, "/mca_"))
        return;
    for (size_t i = 0; i < COUNT_OF(jumps); i++)
        if (strcmp(function, jumps[i][0]) == 0)
            add_step(path, copy_string(jumps[i][1]), (struct call_step){0});
}

static void add_frame(struct call_path *path, struct symbolizer *symbolizer,
                      const struct snapshot *snapshot, const struct stack_frame *frame)
{
    struct call_step step = {.frame = frame};
    if (frame->is_signal || frame->module == NO_MODULE) {
        add_step(path, copy_string(frame->is_signal ? "(signal handler called)" : "??"), step);
        return;
    }
    const struct code_module *module = &snapshot->modules[frame->module];
    bool is_executable = strcmp(module->path, snapshot->program) == 0;
    step.is_in_program = is_executable && !frame->is_interpreter;
    /* If this is its host, the process still has a program that was rebuilt, and its container. */
    char *running = is_executable ? format_string("/proc/%d/exe", snapshot->pid)
                                  : format_string("/proc/%d/root%s", snapshot->pid, module->path);
    symbolizer_offer_file(symbolizer, module, running);
    free(running);
    step.place = symbolizer_locate(symbolizer, module, frame->offset);
    restore_open_mpi_call(path, snapshot, &step);
    for (size_t i = 0; i < step.place->frame_count; i++) {
        step.source = &step.place->frames[i];
        const char *name = step.source->function;
        add_step(path, name ? copy_string(name) : name_without_symbol(module, frame->offset), step);
    }
}

static void add_script_frame(struct call_path *path, const struct script_frame *frame)
{
    struct source_frame *source = allocate(sizeof *source);
    *source = (struct source_frame){frame->function, frame->line ? frame->file : NULL, frame->line,
                                    .is_inlined = false};
    add_step(path, copy_string(frame->function),
             (struct call_step){.source = source, .is_in_program = true, .script = source});
}

struct call_path call_path_of(struct symbolizer *symbolizer, const struct snapshot *snapshot,
                              const struct thread_stack *thread)
{
    struct call_path path = {0};
    if (!thread->is_complete)
        add_step(&path, copy_string("(callers unknown)"), (struct call_step){0});
    for (size_t i = thread->frame_count, script = thread->script.count; i-- > 0;) {
        if (thread->frames[i].omitted_callers)
            add_step(
                &path,
                format_string("(%" PRIu32 " frames omitted)", thread->frames[i].omitted_callers),
                (struct call_step){0});
        add_frame(&path, symbolizer, snapshot, &thread->frames[i]);
        while (script && thread->script.items[script - 1].host >= i)
            add_script_frame(&path, &thread->script.items[--script]);
    }
    return path;
}

void call_path_hide_interpreter(struct call_path *path)
{
    size_t first = 0, kept = 0, start = 0;
    while (first < path->count && !path->steps[first].script)
        first++;
    if (first == path->count)
        return;
    /* A program that has Python inside it keeps its own frames. */
    while (start < first && !path->steps[start].is_in_program)
        start++;
    for (size_t i = 0; i < path->count; i++) {
        struct call_step step = path->steps[i];
        if (i < start || (step.frame && step.frame->is_interpreter)) {
            free(step.function);
        } else {
            step.depth = kept;
            path->steps[kept++] = step;
        }
    }
    path->count = kept;
}

void call_path_abridge(struct call_path *path)
{
    for (size_t i = 0; i < path->count; i++)
        abridge_cxx_name(path->steps[i].function);
}

static bool is_mpi_call(const struct call_step *step)
{
    const char *name = step->function + (step->function[0] == 'P' || step->function[0] == 'p');
    return strncasecmp(name, "MPI_", 4) == 0 || strcmp(name, OPEN_MPI_ABORT) == 0 ||
           strncmp(name, MPICH_ERROR, strlen(MPICH_ERROR)) == 0;
}

/* Inside the program only the standard's own spelling counts: mpi_setup may be the user's. */
static bool is_linked_in_mpi_call(const struct call_step *step)
{
    const char *name = step->function + (step->function[0] == 'P');
    return strncmp(name, "MPI_", 4) == 0 && isupper((unsigned char)name[4]) &&
           islower((unsigned char)name[5]);
}

struct call_path call_path_essentials(struct call_path path)
{
    /* From the inside out, so that a callback from MPI into the program stays. */
    for (size_t i = path.count; i-- > 0 && !path.steps[i].is_in_program;)
        if (is_mpi_call(&path.steps[i]))
            path.count = i + 1;
    for (size_t i = 0; i < path.count; i++)
        if (path.steps[i].is_in_program && !path.steps[i].script &&
            is_linked_in_mpi_call(&path.steps[i]))
            path.count = i + 1;
    for (size_t i = 0; i < path.count; i++)
        if (!path.steps[i].script && strcmp(path.steps[i].function, "main") == 0)
            return (struct call_path){path.count - i, path.steps + i};
    return path;
}

/* Or NULL. */
static const char *unnamed_library(const struct call_step *step, const struct snapshot *snapshot)
{
    if (!step->place || step->is_in_program || step->source->function || step->source->file)
        return NULL;
    const char *path = snapshot->modules[step->frame->module].path;
    return path[0] == '/' ? basename(path) : NULL;
}

void call_path_fold_unnamed(struct call_path *path, const struct snapshot *snapshot)
{
    struct call_path folded = {0};
    const char *previous = NULL;
    for (size_t i = 0; i < path->count; i++) {
        struct call_step step = path->steps[i];
        const char *library = unnamed_library(&step, snapshot);
        if (library && library != previous)
            add_step(&folded, format_string("(inside %s)", library), step);
        previous = library;
        if (library) {
            free(step.function);
        } else {
            step.depth = folded.count;
            ARRAY_APPEND(folded.steps, folded.count, step);
        }
    }
    free(path->steps);
    *path = folded;
}

void call_path_release(struct call_path *path)
{
    for (size_t i = 0; i < path->count; i++) {
        free(path->steps[i].function);
        free(path->steps[i].script);
    }
    free(path->steps);
    *path = (struct call_path){0};
}
