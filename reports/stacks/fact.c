#include "reports/stacks/fact.h"

#include <stdlib.h>
#include <zlib.h>

#include "common/base/memory.h"

void fact_add(struct fact *fact, const char *text, uint32_t first_rank, uint32_t last_rank)
{
    uint64_t key = crc32(0, (const Bytef *)text, strlen(text));
    struct fact_value *value;
    while ((value = int_map_get(&fact->by_hash, key)) && strcmp(value->text, text) != 0)
        key++;
    if (!value) {
        value = allocate(sizeof *value);
        value->text = copy_string(text);
        int_map_put(&fact->by_hash, key, value);
        ARRAY_APPEND(fact->values, fact->value_count, value);
    }
    rank_set_add_range(&value->ranks, first_rank, last_rank);
}

void fact_release(struct fact *fact)
{
    for (size_t i = 0; i < fact->value_count; i++) {
        free(fact->values[i]->text);
        rank_set_release(&fact->values[i]->ranks);
        free(fact->values[i]);
    }
    free(fact->values);
    free(fact->name);
    int_map_clear(&fact->by_hash, NULL);
    *fact = (struct fact){0};
}
