#include "launcher/launch/words.h"

#include <stdlib.h>

#include "common/base/memory.h"

void words_take(struct words *words, char *word)
{
    if (!words->items)
        words->items = allocate(sizeof *words->items);
    words->items[words->count++] = word;
    words->items = array_make_room(words->items, words->count, sizeof *words->items);
    words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word)
{
    words_take(words, copy_string(word));
}

void words_add_range(struct words *words, char *const *first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words_add(words, first[i]);
}

void words_add_all(struct words *words, char *const *list)
{
    for (; *list; list++)
        words_add(words, *list);
}

void words_release(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}
