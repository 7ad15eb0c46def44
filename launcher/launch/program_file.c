#include "launcher/launch/program_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"

#define BLANKS " \t\v\f"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A line ends at LF, CRLF or CR. */
static char *take_line(const char **text)
{
    size_t length = strcspn(*text, "\r\n");
    char *line = copy_bytes(*text, length);
    *text += length;
    *text += **text == '\r';
    *text += **text == '\n';
    return line;
}

static void cut_comment(char *line, const struct dialect *dialect)
{
    char *hash = strchr(line, '#');
    /* srun hands a later "#" to the program. */
    if (hash && (!(dialect->traits & DIALECT_FILE_OF_RANKS) || hash == line + strspn(line, BLANKS)))
        *hash = '\0';
    char *slashes = strstr(line, "//");
    if (slashes && (dialect->traits & DIALECT_FILE_HAS_SLASHES))
        *slashes = '\0';
}

/* Quotes stay in the words, for the launcher to read again. */
static void split_line(struct words *words, const char *line, bool has_quoting)
{
    while (*(line += strspn(line, BLANKS))) {
        const char *start = line;
        for (bool quoted = false; *line && (quoted || !strchr(BLANKS, *line)); line++) {
            if (has_quoting && *line == '\'')
                quoted = !quoted;
            else if (has_quoting && *line == '\\' && line[1])
                line++;
        }
        words_take(words, copy_bytes(start, line - start));
    }
}

static bool remove_continuation(struct words *words)
{
    if (!words->count || strcmp(words->items[words->count - 1], "\\") != 0)
        return false;
    free(words->items[--words->count]);
    words->items[words->count] = NULL;
    return true;
}

static int parse_ranks_line(struct launch_list *list, const struct words *words,
                            struct error *error)
{
    if (words->count < 2)
        return error_set(error, "there is no program after the ranks");
    if (launch_list_parse_entry(list, NULL, words->items + 1, words->count - 1, error) < 0)
        return -1;
    struct launch_entry *entry = &list->entries[list->count - 1];
    words_add(&entry->options, words->items[0]);
    entry->elsewhere = strpbrk(entry->program.items[0], "%'\\") != NULL; /* srun rewrites these */
    return 0;
}

static int parse_line(struct launch_list *list, const struct dialect *dialect,
                      const struct words *words, struct error *error)
{
    if (!words->count)
        return 0;
    if (dialect->traits & DIALECT_FILE_OF_RANKS)
        return parse_ranks_line(list, words, error);
    size_t first = list->count;
    int result = dialect->traits & DIALECT_FILE_HAS_COLONS
                     ? launch_list_parse(list, dialect, words->items, words->count, error)
                     : launch_list_parse_entry(list, dialect, words->items, words->count, error);
    for (size_t i = first; result == 0 && i < list->count; i++)
        if (list->entries[i].file)
            result = error_set(error, "%s inside a file is not supported; merge the two files",
                               list->entries[i].file_option);
    return result;
}

int program_file_parse(struct launch_list *list, const struct dialect *dialect, const char *text,
                       struct error *error)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    struct words words = {0};
    int result = 0;
    for (size_t number = 1; result == 0 && *text; number++) {
        char *line = take_line(&text);
        cut_comment(line, dialect);
        split_line(&words, line, dialect->traits & DIALECT_FILE_OF_RANKS);
        free(line);
        if (remove_continuation(&words) && *text)
            continue;
        if (parse_line(list, dialect, &words, error) < 0)
            result = error_add_context(error, "line %zu", number);
        words_release(&words);
    }
    return result;
}

static int print_entry(struct buffer *out, const struct launch_entry *entry,
                       const struct dialect *dialect, char *const *tracer, struct error *error)
{
    struct words line = {0};
    words_add_range(&line, entry->options.items, entry->options.count);
    launch_entry_add_traced(entry, tracer, &line);
    size_t start = out->size;
    for (size_t i = 0; i < line.count; i++)
        put_format(out, "%s%c", line.items[i], i + 1 < line.count ? ' ' : '\n');
    words_release(&line);
    if (out->size - start > dialect->file_line_limit)
        return error_set(error,
                         "with the tracer's settings a line is longer than the %zu bytes that %s "
                         "reads; shorten the filter, or list the programs on the command line",
                         dialect->file_line_limit, dialect->name);
    return 0;
}

char *program_file_rewrite(const struct launch_list *list, const struct dialect *dialect,
                           char *const *tracer, struct error *error)
{
    if (strpbrk(tracer[0], BLANKS "\r\n#%'\\")) {
        error_set(error,
                  "such a file cannot name the tracer at \"%s\"; install lanltrace under a plainer "
                  "path, or list the programs on the command line",
                  tracer[0]);
        return NULL;
    }
    struct buffer text = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < list->count; i++)
        result = print_entry(&text, &list->entries[i], dialect, tracer, error);
    if (result == 0)
        return buffer_take_string(&text);
    buffer_release(&text);
    return NULL;
}
