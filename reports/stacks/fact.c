#include "reports/stacks/fact.h"

#include <stdlib.h>

#include "common/base/memory.h"

void fact_add(struct fact *fact, const char *text, uint32_t first_rank, uint32_t last_rank)
{
    struct string_entry *entry = string_map_enter(&fact->values, text_of(text));
    struct fact_value *value =
        entry->value ? entry->value : (entry->value = allocate(sizeof *value));
    value->text = entry->name.data;
    rank_set_add_range(&value->ranks, first_rank, last_rank);
}

static void destroy_value(void *value)
{
    rank_set_release(&((struct fact_value *)value)->ranks);
    free(value);
}

void fact_release(struct fact *fact)
{
    string_map_clear(&fact->values, destroy_value);
    free(fact->name);
    *fact = (struct fact){0};
}
