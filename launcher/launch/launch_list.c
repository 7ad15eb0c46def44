#include "launcher/launch/launch_list.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/base/version.h"

/* One word that starts with a dash, with the words that belong to it. */
struct option_use {
    const struct option_group *group; /* NULL if it is not known */
    size_t word_count;
    const char *attached; /* its value, if that is inside the first word */
};

static struct option_use use_of(const struct option_group *group, const char *attached,
                                const char *next)
{
    const char *value = attached ? attached : next;
    size_t values = group->arity;
    if (group->arity == TAKES_ASSIGNMENT)
        values = value && strchr(value, '=') ? 1 : 2;
    return (struct option_use){group, 1 + values - (attached && values), attached};
}

static struct option_use read_cluster(const struct dialect *dialect, const char *word,
                                      const char *next)
{
    struct option_use cluster = {.word_count = 1};
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option_group *group = dialect_find_option(dialect, letter, 1, false);
        if (!group)
            return (struct option_use){0};
        bool takes_rest = group->arity != TAKES_NOTHING ||
                          (dialect->optional_letters && strchr(dialect->optional_letters, *letter));
        if (takes_rest && (dialect->traits & DIALECT_ATTACHES))
            return use_of(group, letter[1] ? letter + 1 : NULL, next);
        cluster.word_count += use_of(group, NULL, next).word_count - 1;
        if (!cluster.group || group->meaning != MEANS_NOTHING)
            cluster.group = group;
    }
    return cluster;
}

static struct option_use read_option(const struct dialect *dialect, const char *word,
                                     const char *next)
{
    bool one_dash = word[1] != '-';
    const char *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    const char *attached = name[length] ? name + length + 1 : NULL;
    bool is_name = !one_dash || (dialect->traits & DIALECT_ONE_DASH_NAMES);

    const struct option_group *group = NULL;
    if (dialect->traits & DIALECT_ONE_DASH_NAMES)
        group = dialect_find_option(dialect, name, length, false);
    if (!group && one_dash && (dialect->traits & DIALECT_CLUSTERS)) {
        struct option_use cluster = read_cluster(dialect, word, next);
        if (cluster.group)
            return cluster;
    }
    if (!group && is_name && (dialect->traits & DIALECT_ABBREVIATES))
        group = dialect_find_option(dialect, name, length, true);
    if (group)
        return use_of(group, attached, next);

    /* An unknown option does no harm where it clearly takes no further word. */
    static const struct option_group self_contained = {"", TAKES_NOTHING, MEANS_NOTHING};
    bool before_option = next && next[0] == '-' && (next[1] < '0' || next[1] > '9');
    return (struct option_use){(attached && !one_dash) || before_option ? &self_contained : NULL, 1,
                               NULL};
}

static void replace_string(char **field, const char *value)
{
    free(*field);
    *field = copy_string(value);
}

static int apply_option(struct launch_entry *entry, struct option_use use, char *const *words,
                        struct error *error)
{
    const char *value = use.attached ? use.attached : words[use.word_count > 1];
    entry->meanings |= 1U << use.group->meaning;
    switch (use.group->meaning) {
    case MEANS_RANK_COUNT:
        entry->ranks = strtol(value, NULL, 10);
        break;
    case MEANS_MODULE:
    case MEANS_NO_PYTHON:
        return 0;
    case MEANS_NO_EXEC:
        return error_set(error,
                         "with %s the launcher starts no program that a tracer could go before; "
                         "leave it out",
                         words[0]);
    case MEANS_DIRECTORY:
        replace_string(&entry->directory, value);
        break;
    case MEANS_SEARCH_PATH:
        replace_string(&entry->search_path, value);
        break;
    case MEANS_ENVIRONMENT:
        if (strncmp(value, "PATH=", 5) == 0)
            replace_string(&entry->path_variable, value + 5);
        else if (use.group->arity == TAKES_ASSIGNMENT && strcmp(value, "PATH") == 0)
            replace_string(&entry->path_variable, words[use.word_count - 1]);
        break;
    case MEANS_ELSEWHERE:
    case MEANS_CONTAINER:
        entry->elsewhere = true;
        break;
    case MEANS_PROGRAM_FILE:
        replace_string(&entry->file_option, words[0]);
        entry->file_option[strcspn(words[0], "=")] = '\0';
        if (use.group->arity == TAKES_ONE)
            replace_string(&entry->file, value);
        return 0;
    case MEANS_SHIP_PROGRAM:
        return error_set(error,
                         "%s would copy the tracer to each host instead of the program; leave it "
                         "out, and keep the program where every host sees it",
                         words[0]);
    default:
        break;
    }
    words_add_range(&entry->options, words, use.word_count);
    if (use.group->meaning != MEANS_JOB_ONLY)
        words_add_range(&entry->probe_options, words, use.word_count);
    return 0;
}

static bool is_tracer(const char *word)
{
    return strcmp(basename(word), TRACER_NAME) == 0;
}

/* The index of `lanltrace-tracer --`, or `count`. */
static size_t find_placed_tracer(char *const *words, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++)
        if (is_tracer(words[i]) && strcmp(words[i + 1], "--") == 0)
            return i;
    return count;
}

/* The hook that `word` names, as -dbg=NAME or --dbg=NAME does for MPICH-1, or "". */
static const char *hook_named_by(const char *word)
{
    word += strncmp(word, "--", 2) == 0;
    return strncmp(word, "-dbg=", 5) == 0 ? word + 5 : "";
}

bool is_hook_option(const char *word)
{
    return strcmp(hook_named_by(word), "lanltrace") == 0 ||
           strcmp(hook_named_by(word), "ltrace") == 0;
}

/* Moves *next to the first word after the options. */
static int parse_options(struct launch_entry *entry, const struct dialect *dialect,
                         char *const *words, size_t count, size_t *next, struct error *error)
{
    static const struct option_group passed_on = {"", TAKES_NOTHING, MEANS_NOTHING};
    for (bool ended = false; !ended && *next < count && words[*next][0] == '-';) {
        char *const *rest = words + *next;
        size_t left = count - *next;
        if (is_hook_option(rest[0])) {
            entry->wants_mpi_calls |= strcmp(hook_named_by(rest[0]), "ltrace") == 0;
            ++*next;
            continue;
        }
        ended = strcmp(rest[0], "--") == 0;
        struct option_use use = ended ? (struct option_use){&passed_on, 1, NULL}
                                      : read_option(dialect, rest[0], left > 1 ? rest[1] : NULL);
        if (!use.group) {
            use = (struct option_use){&passed_on, find_placed_tracer(rest, left), NULL};
            if (use.word_count == left || use.word_count == 0)
                return error_set(error,
                                 "cannot tell which word is the program, because %s is not a known "
                                 "option of %s; put the tracer before the program yourself:\n"
                                 "    LAUNCHER OPTIONS... " TRACER_NAME " -- PROGRAM ARGS...\n"
                                 "That works alone, and also behind `lanltrace`.",
                                 rest[0], dialect->name);
        }
        if (use.word_count > left)
            return error_set(error, "the launcher's option %s lacks a value", rest[0]);
        if (apply_option(entry, use, rest, error) < 0)
            return -1;
        *next += use.word_count;
    }
    return 0;
}

static void take_hosts_and_variables(struct launch_entry *entry, char *const *words, size_t count,
                                     size_t *next)
{
    size_t first = *next;
    /* In a batch job the hosts may be left out. */
    if (!(entry->meanings & 1U << MEANS_HOST_FILE) && entry->ranks > 0 &&
        (size_t)entry->ranks < count - first && !strpbrk(words[first], "/="))
        *next += entry->ranks;
    while (*next < count && words[*next][strcspn(words[*next], "/=")] == '=')
        ++*next;
    words_add_range(&entry->options, words + first, *next - first);
    words_add_range(&entry->probe_options, words + first, *next - first);
}

/* A tracer that the user has placed gives way to ours: a process can have only one. */
static int parse_program(struct launch_entry *entry, char *const *words, size_t count,
                         struct error *error)
{
    size_t tracer = find_placed_tracer(words, count), first = tracer < count ? tracer + 2 : 0;
    if (tracer < count)
        words_add_range(&entry->prefix, words, tracer);
    if (count && (first == count || is_tracer(words[first])))
        return error_set(error, "the command already has a " TRACER_NAME " that is not followed by "
                                "\"-- PROGRAM\"; give its options to lanltrace instead, or run the "
                                "command without lanltrace in front");
    words_add_range(&entry->program, words + first, count - first);
    return 0;
}

int launch_list_parse_entry(struct launch_list *list, const struct dialect *dialect,
                            char *const *words, size_t count, struct error *error)
{
    ARRAY_APPEND(list->entries, list->count, (struct launch_entry){0});
    struct launch_entry *entry = &list->entries[list->count - 1];
    size_t next = 0;
    if (dialect && parse_options(entry, dialect, words, count, &next, error) < 0)
        return -1;
    if (dialect && dialect->traits & DIALECT_LISTS_HOSTS)
        take_hosts_and_variables(entry, words, count, &next);
    if (!entry->file_option || entry->file)
        return parse_program(entry, words + next, count - next, error);

    if (next == count)
        return error_set(error, "%s needs a file in the program's place", entry->file_option);
    entry->file = copy_string(words[next]);
    words_add_range(&entry->file_arguments, words + next + 1, count - next - 1);
    return 0;
}

int launch_list_parse(struct launch_list *list, const struct dialect *dialect, char *const *words,
                      size_t count, struct error *error)
{
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count &&
               (strcmp(words[end], ":") != 0 || (dialect && dialect->traits & DIALECT_ONE_PROGRAM)))
            end++;
        if (end > first &&
            launch_list_parse_entry(list, dialect, words + first, end - first, error) < 0)
            return -1;
    }
    return 0;
}

void launch_list_release(struct launch_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct launch_entry *entry = &list->entries[i];
        words_release(&entry->options);
        words_release(&entry->probe_options);
        words_release(&entry->prefix);
        words_release(&entry->program);
        words_release(&entry->file_arguments);
        free(entry->directory);
        free(entry->search_path);
        free(entry->path_variable);
        free(entry->executable);
        free(entry->file_option);
        free(entry->file);
        if (entry->listed)
            launch_list_release(entry->listed);
        free(entry->listed);
    }
    free(list->entries);
    *list = (struct launch_list){0};
}

void launch_entry_add_traced(const struct launch_entry *entry, char *const *tracer,
                             struct words *line)
{
    if (!entry->program.count)
        return;
    words_add_range(line, entry->prefix.items, entry->prefix.count);
    words_add_all(line, tracer);
    if (entry->executable) {
        words_add(line, "--executable");
        words_take(line, word_escape(entry->executable));
    }
    words_add(line, "--");
    words_add_all(line, entry->program.items);
}
