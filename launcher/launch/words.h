/* A command line under construction. */
#pragma once

#include <stddef.h>

struct words {    /* all zeros is an empty list */
    char **items; /* owned; NULL-terminated once there is one */
    size_t count;
};

/* Takes ownership of `word`. */
void words_take(struct words *words, char *word);
void words_add(struct words *words, const char *word);
void words_add_range(struct words *words, char *const *first, size_t count);
/* `list` is NULL-terminated. */
void words_add_all(struct words *words, char *const *list);
void words_release(struct words *words);
