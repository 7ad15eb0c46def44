#include "common/base/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

static bool needs_escape(const char *at)
{
    unsigned char byte = *at;
    /* Open MPI starts a comment at "//" as well as at "#". */
    return byte <= ' ' || byte > '~' || strchr("%#'\"\\$`", byte) || (byte == '/' && at[1] == '/');
}

char *word_escape(const char *bytes)
{
    char *word = allocate(3 * strlen(bytes) + 1);
    for (char *end = word; *bytes; bytes++)
        end += sprintf(end, needs_escape(bytes) ? "%%%02X" : "%c", (unsigned char)*bytes);
    return word;
}

char *word_unescape(char *word)
{
    char *end = word;
    for (const char *at = word; *at; at++) {
        if (at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *end++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    return word;
}
