#include "reports/reader/rank_list.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void rank_list_add(struct rank_list *list, uint32_t rank)
{
    rank_list_add_range(list, rank, rank);
}

void rank_list_add_range(struct rank_list *list, uint32_t first, uint32_t last)
{
    if (first < list->next)
        return;
    if (list->range_count && list->ranges[list->range_count - 1].last + 1 == first) {
        list->ranges[list->range_count - 1].last = last;
    } else if (list->range_count < RANK_LIST_RANGES) {
        list->ranges[list->range_count].first = first;
        list->ranges[list->range_count++].last = last;
    }
    list->next = (uint64_t)last + 1;
    list->count += list->next - first;
}

struct rank_phrase rank_list_phrase(const struct rank_list *list)
{
    struct rank_phrase phrase;
    char *end = stpcpy(phrase.text, list->count == 1 ? "rank" : "ranks");
    uint64_t named = 0;
    for (unsigned i = 0; i < list->range_count; i++) {
        uint32_t first = list->ranges[i].first, last = list->ranges[i].last;
        end += sprintf(end, "%c%s", i ? ',' : ' ', rank_range_name(first, last).text);
        named += (uint64_t)last - first + 1;
    }
    if (named < list->count)
        sprintf(end, ",... (%" PRIu64 " in all)", list->count);
    return phrase;
}
