#include "reports/analysis/processes.h"

#include <stdlib.h>

#include "common/base/memory.h"

struct live_process *processes_enter(struct processes *processes, const struct event *event)
{
    if (processes->latest && processes->latest_number == event->record->process)
        return processes->latest;
    struct live_process *process =
        int_map_enter(&processes->live, event->record->process, sizeof *process);
    process->own.rank = event->stream->rank;
    process->own.pid = event->record->pid;
    processes->latest_number = event->record->process;
    return processes->latest = process;
}

static int most_time_first(const void *left, const void *right)
{
    const struct process_traffic *a = left, *b = right;
    int order = COMPARE(traffic_time(&b->traffic), traffic_time(&a->traffic));
    return order ? order : a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->pid, b->pid);
}

static void keep_slowest(struct process_list *list)
{
    if (list->count)
        qsort(list->slowest, list->count, sizeof *list->slowest, most_time_first);
    while (list->count > LISTED_PROCESSES)
        free(list->slowest[--list->count].program);
}

/* Takes over its program. */
static void list_process(struct process_list *list, const struct process_traffic *process)
{
    if (list->count == 2 * (size_t)LISTED_PROCESSES)
        keep_slowest(list);
    if (list->count % 8 == 0)
        list->slowest = reallocate(list->slowest, (list->count + 8) * sizeof *process);
    list->slowest[list->count++] = *process;
}

static void end_program(struct processes *processes, struct process_traffic *own)
{
    if (traffic_calls(&own->traffic)) {
        groups_count(&processes->ended.programs, text_of(own->program ? own->program : ""), 1,
                     &own->traffic);
        list_process(&processes->ended, own);
    } else {
        free(own->program);
    }
    own->program = NULL;
    own->traffic = (struct traffic){0};
}

static void end_process(struct processes *processes, struct live_process *process)
{
    end_program(processes, &process->own);
    int_map_clear(&process->positions, free);
    free(process);
    processes->latest = NULL;
}

void processes_take(struct processes *processes, const struct event *event)
{
    const struct record *record = event->record;
    struct live_process *process = processes_enter(processes, event);
    if (record->kind == RECORD_PROCESS_END) {
        end_process(processes, int_map_remove(&processes->live, record->process));
        return;
    }
    struct text program = record->program.path;
    if (record->kind == RECORD_PROCESS_START) {
        const struct live_process *parent =
            int_map_get(&processes->live, record->process_start.parent);
        program = text_of(parent ? parent->own.program : NULL);
    }
    char *copy = program.data ? copy_bytes(program.data, program.size) : NULL;
    end_program(processes, &process->own);
    process->own.program = copy;
}

void processes_end_all(struct processes *processes)
{
    INT_MAP_FOR_EACH (struct live_process, process, &processes->live)
        end_process(processes, process);
    int_map_clear(&processes->live, NULL);
}

void process_list_merge(struct process_list *list, struct process_list *of_rank)
{
    for (size_t i = 0; i < of_rank->programs.count; i++) {
        const struct group *program = of_rank->programs.sorted[i];
        groups_count(&list->programs, program->name, program->members, &program->traffic);
    }
    for (size_t i = 0; i < of_rank->count; i++)
        list_process(list, &of_rank->slowest[i]);
    of_rank->count = 0;
    process_list_release(of_rank);
}

void process_list_finish(struct process_list *list)
{
    keep_slowest(list);
    groups_finish(&list->programs);
}

void process_list_release(struct process_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->slowest[i].program);
    free(list->slowest);
    groups_clear(&list->programs);
}
