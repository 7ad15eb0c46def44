#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/launch/trace_options.h"
#include "filters/call_set.h"
#include "launcher/commands/commands.h"

static const char help[] =
    "usage: lanltrace filter [--filter REGEX | --filter-file FILE]\n"
    "\n"
    "Prints the default filter file, or the system calls that a filter selects, one a line.\n"
    "\n"
    "examples:\n"
    "  lanltrace filter > my.filter           a copy to edit and give to --filter-file\n"
    "  lanltrace filter --filter 'p?write.*'  which calls would this log?\n";

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int print_selected(const struct capture_settings *capture, struct error *error)
{
    struct call_set set;
    if (call_set_select(&set, capture->filter, capture->filter_file, error) < 0)
        return -1;
    const char *names[SYSCALL_LIMIT];
    size_t count = 0;
    for (int number = 0; number < SYSCALL_LIMIT; number++)
        if (set.selected[number])
            names[count++] = syscall_row(number)->name;
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 0; i < count; i++)
        puts(names[i]);
    return 0;
}

int command_filter(char **argv)
{
    struct trace_options options;
    struct error error;
    int result = 0;
    if (trace_options_parse(&options, argv, &error) < 0)
        result = -1;
    else if (options.help)
        fputs(help, stdout);
    else if (options.command[0] || options.run.directory)
        result = error_set(&error, "filter takes only --filter REGEX or --filter-file FILE, and "
                                   "prints to stdout");
    else if (options.capture.filter || options.capture.filter_file)
        result = print_selected(&options.capture, &error);
    else
        fputs(default_filter_text(), stdout);
    trace_options_release(&options);
    return result < 0 ? command_fail(EXIT_USAGE, &error) : EXIT_SUCCESS;
}
