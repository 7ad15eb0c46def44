#include "common/format/snapshot.h"

#include <stdlib.h>

#include "common/base/memory.h"

void script_frames_release(struct script_frames *frames)
{
    for (size_t i = 0; i < frames->count; i++) {
        free(frames->items[i].function);
        free(frames->items[i].file);
    }
    free(frames->items);
}

void thread_stack_release(struct thread_stack *thread)
{
    script_frames_release(&thread->script);
    for (size_t i = 0; i < thread->frame_count; i++)
        free(thread->frames[i].state);
    free(thread->frames);
    free(thread->call);
    free(thread->file);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->module_count; i++) {
        free(snapshot->modules[i].path);
        free(snapshot->modules[i].build_id);
    }
    for (size_t i = 0; i < snapshot->thread_count; i++)
        thread_stack_release(&snapshot->threads[i]);
    for (size_t i = 0; i < snapshot->piece_count; i++)
        free(snapshot->pieces[i].bytes);
    for (size_t i = 0; i < snapshot->queue_size; i++)
        free(snapshot->queue[i].name);
    free(snapshot->queue);
    free(snapshot->modules);
    free(snapshot->threads);
    free(snapshot->pieces);
    free(snapshot->host);
    free(snapshot->program);
    free(snapshot->trouble);
    free(snapshot->activity.call);
    free(snapshot->activity.file);
    free(snapshot);
}

int32_t snapshot_module_index(struct snapshot *snapshot, const struct code_module *module)
{
    for (size_t i = 0; i < snapshot->module_count; i++)
        if (strcmp(snapshot->modules[i].path, module->path) == 0)
            return i;
    ARRAY_APPEND(snapshot->modules, snapshot->module_count,
                 (struct code_module){copy_string(module->path), copy_string(module->build_id)});
    return snapshot->module_count - 1;
}

bool snapshot_read_memory(const struct snapshot *snapshot, uint64_t address, void *bytes,
                          size_t size)
{
    for (size_t i = 0; i < snapshot->piece_count; i++) {
        const struct memory_piece *piece = &snapshot->pieces[i];
        uint64_t at = address - piece->address;
        if (at < piece->size && size <= piece->size - at) {
            memcpy(bytes, piece->bytes + at, size);
            return true;
        }
    }
    return false;
}

void snapshot_keep_parts(struct snapshot *snapshot, unsigned parts)
{
    while (snapshot->thread_count > 1 && !(parts & SNAPSHOT_ALL_THREADS))
        thread_stack_release(&snapshot->threads[--snapshot->thread_count]);
    for (size_t t = 0; t < snapshot->thread_count && !(parts & SNAPSHOT_VARIABLES); t++) {
        for (size_t i = 0; i < snapshot->threads[t].frame_count; i++) {
            free(snapshot->threads[t].frames[i].state);
            snapshot->threads[t].frames[i].state = NULL;
        }
    }
}
