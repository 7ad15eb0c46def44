#include "replay/order/agenda.h"

#include <stdlib.h>

#include "common/base/memory.h"

static bool is_before(const struct appointment *a, const struct appointment *b)
{
    return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

void agenda_add(struct agenda *agenda, int64_t time, agenda_handler *handle, void *item)
{
    if (agenda->count == agenda->capacity) {
        agenda->capacity = 2 * agenda->capacity + 16;
        agenda->heap = reallocate(agenda->heap, agenda->capacity * sizeof *agenda->heap);
    }
    struct appointment added = {time, agenda->serial++, handle, item};
    size_t at = agenda->count++;
    for (; at && is_before(&added, &agenda->heap[(at - 1) / 2]); at = (at - 1) / 2)
        agenda->heap[at] = agenda->heap[(at - 1) / 2];
    agenda->heap[at] = added;
}

void agenda_handle_first(struct agenda *agenda)
{
    struct appointment *heap = agenda->heap, first = heap[0], last = heap[--agenda->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < agenda->count; at = child) {
        child += child + 1 < agenda->count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    first.handle(first.item, first.time);
}

void agenda_finish(struct agenda *agenda)
{
    agenda_advance(agenda, INT64_MAX);
    free(agenda->heap);
}
