#include "filters/call_set.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/embed.h"
#include "common/base/memory.h"
#include "filters/pattern.h"

enum {
    FILTER_FILE_MAX = 1024 * 1024
};

EMBED_FILE(default_filter, "filters/default.filter");

const char *default_filter_text(void)
{
    return default_filter;
}

/* A call that the first release lacked still answers to a filter that names it by its number. */
static bool matches_call(struct pattern *pattern, const char *regex, int number)
{
    bool is_newer = number > SYSCALL_file_setattr ||
                    (number > SYSCALL_rseq && number < SYSCALL_pidfd_send_signal);
    bool matches = pattern_matches(pattern, text_of(syscall_row(number)->name));
    if (matches || !is_newer || !strstr(regex, "syscall_"))
        return matches;
    char former[sizeof "syscall_511"];
    snprintf(former, sizeof former, "syscall_%u", number % (unsigned)SYSCALL_LIMIT);
    return pattern_matches(pattern, text_of(former));
}

/* Returns how many calls the regex matches, or -1. */
static int select_matches(struct call_set *set, const char *regex, struct error *error)
{
    struct pattern *pattern = pattern_create(regex, PATTERN_WHOLE_NAME, error);
    if (!pattern)
        return -1;
    int matches = 0;
    for (int number = 0; number < SYSCALL_OUT_OF_RANGE; number++) {
        if (matches_call(pattern, regex, number)) {
            set->selected[number] = true;
            matches++;
        }
    }
    pattern_destroy(pattern);
    if (matches == 0)
        return error_set(error,
                         "\"%.300s\" selects no system call: it must match a whole name, "
                         "such as openat or pwrite64",
                         regex);
    return matches;
}

static char *strip_comment_and_spaces(char *line)
{
    line += strspn(line, " \t");
    size_t length = strcspn(line, "#");
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    return line;
}

static int select_lines(struct call_set *set, char *text, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    bool any = false;
    for (int line_number = 1; text; line_number++) {
        size_t length = strcspn(text, "\r\n");
        bool crlf = text[length] == '\r' && text[length + 1] == '\n';
        const char *regex = strip_comment_and_spaces(strsep(&text, "\r\n"));
        if (crlf)
            text++;
        if (!*regex)
            continue;
        if (select_matches(set, regex, error) < 0)
            return error_add_context(error, "line %d", line_number);
        any = true;
    }
    return any ? 0 : error_set(error, "it selects no system call: all lines are blank or comments");
}

static char *read_filter_file(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set_errno(error, "cannot open it");
        return NULL;
    }
    char *text = allocate(FILTER_FILE_MAX + 2);
    size_t size = fread(text, 1, FILTER_FILE_MAX + 1, file);
    int status = 0;
    if (ferror(file))
        status = error_set_errno(error, "cannot read it");
    else if (size > FILTER_FILE_MAX)
        status = error_set(error, "it is over the limit of 1 MiB");
    else if (strlen(text) != size)
        status = error_set(error, "it holds NUL bytes: save it as plain UTF-8 text");
    fclose(file);
    if (status == 0)
        return text;
    free(text);
    return NULL;
}

int call_set_select(struct call_set *set, const char *regex, const char *file, struct error *error)
{
    *set = (struct call_set){0};
    if (regex) {
        struct error cause;
        return select_matches(set, regex, &cause) < 0 ? error_set(error, "filter %s", cause.text)
                                                      : 0;
    }
    char *text = file ? read_filter_file(file, error) : copy_string(default_filter);
    int status = text ? select_lines(set, text, error) : -1;
    free(text);
    return status < 0 ? error_add_context(error, "filter file %s", file ? file : "(default)") : 0;
}
