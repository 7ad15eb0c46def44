#include "common/base/shell_quote.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

char *shell_quote(const char *word)
{
    bool plain = *word, has_control = false;
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        plain &= isalnum(*at) || strchr("%+,-./:=@_", *at);
        has_control |= iscntrl(*at) != 0;
    }
    if (plain)
        return copy_string(word);

    /* Only $'...' can spell a newline or an escape sequence without printing it. */
    char *quoted = allocate(4 * strlen(word) + sizeof "$''");
    char *end = stpcpy(quoted, has_control ? "$'" : "'");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (has_control && (iscntrl(*at) || *at == '\\' || *at == '\''))
            end += sprintf(end, "\\%03o", *at);
        else if (*at == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = (char)*at;
    }
    *end = '\'';
    return quoted;
}

char *shell_join(char *const *list)
{
    size_t size = 1;
    for (char *const *word = list; *word; word++)
        size += 4 * strlen(*word) + sizeof "$''";
    char *line = allocate(size), *end = line;
    for (char *const *word = list; *word; word++) {
        char *quoted = shell_quote(*word);
        end += sprintf(end, "%s%s", word == list ? "" : " ", quoted);
        free(quoted);
    }
    return line;
}
