#include "filters/mpi_function.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

_Static_assert(sizeof MPI_ARGUMENT_LETTERS == MPI_ARGUMENT_KINDS + 1, "a letter for each kind");

static const struct row {
    const char *name, *nonblocking_name;
    uint8_t role;
    uint16_t traits;
    const char *letters;
} rows[] = {
#define ROW(name, role, traits, letters) {#name, "", MPI_ROLE_##role, traits, letters},
#define PAIR(name, other, role, traits, letters) {#name, #other, MPI_ROLE_##role, traits, letters},
#include "filters/mpi_functions.def"
};

static bool cut_suffix(char *name, const char *suffix)
{
    size_t size = strlen(name), suffix_size = strlen(suffix);
    if (size <= suffix_size || strcasecmp(name + size - suffix_size, suffix) != 0)
        return false;
    name[size - suffix_size] = '\0';
    return true;
}

static struct mpi_signature digest(const struct row *row, bool is_nonblocking)
{
    struct mpi_signature signature = {.role = row->role, .traits = row->traits};
    uint8_t *places = signature.places;
    for (int kind = 0; kind < MPI_ARGUMENT_KINDS; kind++) {
        const char *letter = strchr(row->letters, MPI_ARGUMENT_LETTERS[kind]);
        places[kind] = letter ? letter - row->letters + 1 : 0;
    }
    if (is_nonblocking) {
        places[MPI_ARG_NEW_REQUEST] = strlen(row->letters) + !places[MPI_ARG_STATUS];
        places[MPI_ARG_STATUS] = 0;
    }
    return signature;
}

struct mpi_signature mpi_signature_of(const char *name)
{
    struct mpi_signature signature = {0};
    if (strncmp(name, "MPI_", 4) != 0 || !name[4])
        return signature;
    char *stem = copy_string(name + 4);
    bool is_large = cut_suffix(stem, "_c");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        bool is_nonblocking = strcmp(stem, rows[i].nonblocking_name) == 0;
        if (is_nonblocking || strcmp(stem, rows[i].name) == 0)
            signature = digest(&rows[i], is_nonblocking);
    }
    signature.traits |= is_large ? MPI_TRAIT_LARGE : 0;
    free(stem);
    return signature;
}

bool is_mpi_name(const char *name)
{
    return strncmp(name, "MPI_", 4) == 0 || strncmp(name, "MPIX_", 5) == 0;
}

static bool has_letter(const char *name, int (*is_of_case)(int))
{
    while (*name && !is_of_case((unsigned char)*name))
        name++;
    return *name;
}

/* Returns whether the name was spelt as only a Fortran binding's is. */
static bool cut_fortran_suffixes(char *name, bool *is_large)
{
    static const char *const suffixes[] = {"_f08ts", "_f08", "_f90", "_f", "_cptr"};
    bool is_fortran = !has_letter(name, islower) || !has_letter(name, isupper);
    while (cut_suffix(name, "_"))
        ;
    *is_large = cut_suffix(name, "_large");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        is_fortran |= cut_suffix(name, suffixes[i]);
    return is_fortran;
}

char *mpi_function_name(const char *symbol, bool *is_fortran)
{
    const char *prefix = "MPI_";
    bool is_profiling = tolower((unsigned char)*symbol) == 'p';
    symbol += is_profiling;
    if (strncasecmp(symbol, "mpix_", 5) == 0)
        prefix = "MPIX_";
    else if (strncasecmp(symbol, "mpi_", 4) != 0 && !(is_profiling && !strncmp(symbol, "mpir_", 5)))
        return NULL;
    /* Callbacks, which MPI knows by their addresses, and an inquiry with a symbol for each type. */
    if (strcasestr(symbol, "_fn") || strcasestr(symbol, "_sizeof"))
        return NULL;
    char *spelling = copy_string(symbol);
    char *stem = strchr(spelling, '_') + 1;
    bool is_large = false;
    *is_fortran = *stem && cut_fortran_suffixes(spelling, &is_large);
    for (char *at = stem; *is_fortran && *at; at++)
        *at = (char)(at == stem ? toupper : tolower)((unsigned char)*at);
    char *name = format_string("%s%s%s", prefix, stem, is_large ? "_c" : "");
    free(spelling);
    return name;
}
