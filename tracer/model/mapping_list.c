#include "tracer/model/mapping_list.h"

#include <stdlib.h>

#include "common/base/memory.h"

static size_t first_starting_below(const struct mapping_list *list, uint64_t address)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].start >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t mapping_list_find(const struct mapping_list *list, uint64_t start, uint64_t end,
                         size_t *first)
{
    size_t last = *first = first_starting_below(list, end);
    while (last < list->count && list->items[last].end > start)
        last++;
    return last;
}

void mapping_list_add(struct mapping_list *list, struct file_mapping mapping)
{
    size_t at = first_starting_below(list, mapping.start);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 4;
        list->items = reallocate(list->items, list->capacity * sizeof mapping);
    }
    memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof mapping);
    list->items[at] = mapping;
}

static void move_share(uint64_t *from, uint64_t *to, double share)
{
    *to = (uint64_t)((double)*from * share);
    *from -= *to;
}

void mapping_list_split(struct mapping_list *list, uint64_t address)
{
    size_t at = first_starting_below(list, address);
    if (at == list->count || list->items[at].end <= address)
        return;
    struct file_mapping *lower = &list->items[at], upper = *lower;
    double share = (double)(lower->end - address) / (double)(lower->end - lower->start);
    upper.start = lower->end = address;
    upper.file_offset += address - lower->start;
    upper.is_watched = false;
    move_share(&lower->resident, &upper.resident, share);
    move_share(&lower->dirty, &upper.dirty, share);
    move_share(&lower->touched, &upper.touched, share);
    move_share(&lower->dirtied, &upper.dirtied, share);
    open_file_retain(upper.file);
    mapping_list_add(list, upper);
}

void mapping_list_remove(struct mapping_list *list, size_t first, size_t end)
{
    if (first == end)
        return;
    for (size_t i = first; i < end; i++)
        open_file_release(list->items[i].file);
    memmove(list->items + first, list->items + end, (list->count - end) * sizeof *list->items);
    list->count -= end - first;
}

void mapping_list_release(struct mapping_list *list)
{
    mapping_list_remove(list, 0, list->count);
    free(list->items);
    *list = (struct mapping_list){0};
}
