#include "reports/symbols/readable_name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

/* From the C++ runtime, whose header is not for C. */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

/* PREFIX module SEPARATOR procedure SUFFIX */
static const struct {
    const char *prefix, *separator, *suffix;
} fortran_schemes[] = {
    {"__", "_MOD_", ""}, /* GNU */
    {"_QM", "P", ""},    /* LLVM */
    {"", "_mp_", "_"},   /* Intel */
};

static char *decode_fortran(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(fortran_schemes); i++) {
        size_t prefix = strlen(fortran_schemes[i].prefix);
        size_t suffix = strlen(fortran_schemes[i].suffix);
        if (length <= prefix + suffix || strncmp(name, fortran_schemes[i].prefix, prefix) != 0 ||
            strcmp(name + length - suffix, fortran_schemes[i].suffix) != 0)
            continue;
        const char *module = name + prefix, *end = strstr(module, fortran_schemes[i].separator);
        const char *procedure = end ? end + strlen(fortran_schemes[i].separator) : NULL;
        if (end && end > module && procedure < name + length - suffix)
            return format_string("%.*s::%.*s", (int)(end - module), module,
                                 (int)(name + length - suffix - procedure), procedure);
    }
    if (strncmp(name, "_QP", 3) == 0)
        return copy_string(name + 3);
    if (length > 1 && islower((unsigned char)name[0]) && name[length - 1] == '_' &&
        name[length - 2] != '_')
        return copy_bytes(name, length - 1);
    return NULL;
}

static void cut_suffixes(char *name)
{
    static const char *const suffixes[] = {".isra",     ".constprop", ".part",       ".cold",
                                           ".lto_priv", ".llvm",      ".localalias", ".__uniq"};
    name[strcspn(name, "@")] = '\0';
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && strchr(".", suffix[strlen(suffixes[i])]))
            *suffix = '\0';
    }
    char *number = strrchr(name, '.'); /* of a nested function */
    if (number && number > name && !number[1 + strspn(number + 1, "0123456789")])
        *number = '\0';
}

/* Overwrites the text from `start` to `end` with a shorter one. */
static void splice_in(char *start, const char *end, const char *shorter)
{
    memmove(mempcpy(start, shorter, strlen(shorter)), end, strlen(end) + 1);
}

/* Removes each last template argument that starts with `opening`, which ends in a bracket. */
static void drop_last_arguments(char *name, const char *opening)
{
    for (char *start = name; (start = strstr(start, opening)); start++) {
        char *end = start + strlen(opening);
        for (int depth = 1; *end && depth; end++)
            depth += (*end == '<') - (*end == '>');
        end += *end == ' ';
        if (*end == '>')
            splice_in(start, end, "");
    }
}

void shorten_cxx_name(char *name)
{
    static const char *const defaults[] = {", std::allocator<",   ", std::equal_to<",
                                           ", std::hash<",        ", std::less<",
                                           ", std::char_traits<", ", std::default_delete<"};
    static const char *const spellings[][2] = {
        {"std::__cxx11::", "std::"},      {"std::__1::", "std::"}, {"[abi:cxx11]", ""},
        {"basic_string<char>", "string"}, {"> >", ">>"},           {"string >", "string>"}};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        drop_last_arguments(name, defaults[i]);
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (char *at = name; (at = strstr(at, spellings[i][0]));)
            splice_in(at, at + strlen(spellings[i][0]), spellings[i][1]);
}

static void elide_between(char *name, char opening, char closing)
{
    for (char *start = name; (start = strchr(start, opening)); start++) {
        char *end = start + 1;
        for (int depth = 1; *end && (depth += (*end == opening) - (*end == closing));)
            end++;
        /* As in operator<, which opens nothing. */
        bool is_operator = memmem(start - name > 9 ? start - 9 : name,
                                  start - name > 9 ? 9 : start - name, "operator", 8);
        if (*end && !is_operator && end - start > 4)
            splice_in(start + 1, end, "...");
    }
}

void abridge_cxx_name(char *name)
{
    const size_t longest = 72;
    if (strlen(name) > longest)
        elide_between(name, '<', '>');
    if (strlen(name) > longest && strstr(name, "::"))
        elide_between(name, '(', ')');
}

/* Takes `name`. */
static char *decode(char *name)
{
    char *decoded = strncmp(name, "_Z", 2) == 0 ? __cxa_demangle(name, NULL, NULL, &(int){0})
                                                : decode_fortran(name);
    if (!decoded)
        return name;
    free(name);
    shorten_cxx_name(decoded);
    return decoded;
}

char *readable_name(const char *symbol)
{
    char *name = copy_string(symbol);
    cut_suffixes(name);
    /* GNU's and LLVM's marks for the body of a parallel region. */
    char *region = strstr(name, "._omp_fn");
    region = region ? region : strstr(name, ".omp_outlined");
    if (!region || region == name)
        return decode(name);
    *region = '\0';
    char *owner = decode(name);
    name = format_string("%s [OpenMP]", owner);
    free(owner);
    return name;
}
