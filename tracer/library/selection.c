#include "tracer/library/selection.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/string_map.h"

enum {
    MPI_STACK_BYTES = 128, /* the longest argument lists, with Fortran's hidden lengths */
    LIBC_STACK_BYTES = 2048,
};

static const struct {
    const char *regex;
    enum treatment treatment;
} special_functions[] = {
    {"_{0,2}(sig)?longjmp(_chk)?", TREAT_LONGJMP},
    {"dladdr1?", TREAT_DLADDR},
    /* They return twice or never, or look at their callers. */
    {"_{0,2}((sig)?setjmp|vfork|backtrace|(get|set|swap)context|f?exec[lv][a-z]*|[eE]xit)|"
     "dl(m?open|v?sym|_iterate_phdr)|__libc_start_main|_Unwind_.*",
     TREAT_ENTRY},
};

/* These keep registers that the calling convention does not. */
#define NEVER_STUBBED "_?mcount|__fentry__|_dl_mcount.*|__morestack.*|_ZGV[b-ens][MN].*"

struct function_selection {
    /* By mode, then for C symbols and for MPI's names, which Fortran spells in either case. */
    struct pattern *patterns[MODE_LOG + 1][2];
    struct pattern *special[COUNT_OF(special_functions)], *never_stubbed;
    struct string_map names; /* of struct function_name, by a mark for is_mpi and then the text */
};

static int compile(struct pattern *patterns[2], const char *option, const char *regex,
                   struct error *error)
{
    if (!regex || ((patterns[0] = pattern_create(regex, PATTERN_WHOLE_SYMBOL, error)) &&
                   (patterns[1] = pattern_create(regex, PATTERN_WHOLE_NAME, error))))
        return 0;
    return error_add_context(error, "%s", option);
}

int functions_create(const struct capture_settings *options, struct function_selection **result,
                     struct error *error)
{
    *result = NULL;
    if (!options->logged_functions && !options->counted_functions)
        return 0;
    struct function_selection *selection = allocate(sizeof *selection);
    if (compile(selection->patterns[MODE_LOG], "--calls", options->logged_functions, error) < 0 ||
        compile(selection->patterns[MODE_COUNT], "--count-calls", options->counted_functions,
                error) < 0) {
        functions_destroy(selection);
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(special_functions); i++)
        selection->special[i] =
            pattern_create(special_functions[i].regex, PATTERN_WHOLE_SYMBOL, error);
    selection->never_stubbed = pattern_create(NEVER_STUBBED, PATTERN_WHOLE_SYMBOL, error);
    *result = selection;
    return 0;
}

void functions_destroy(struct function_selection *selection)
{
    if (!selection)
        return;
    for (int mode = 0; mode <= MODE_LOG; mode++)
        for (int is_mpi = 0; is_mpi < 2; is_mpi++)
            pattern_destroy(selection->patterns[mode][is_mpi]);
    for (size_t i = 0; i < COUNT_OF(special_functions); i++)
        pattern_destroy(selection->special[i]);
    pattern_destroy(selection->never_stubbed);
    string_map_clear(&selection->names, free);
    free(selection);
}

/* Counting comes first, so that it can take MPI_Test out of MPI_.* */
static enum call_mode mode_of(struct function_selection *selection, const char *name, bool is_mpi)
{
    for (enum call_mode mode = MODE_COUNT; mode <= MODE_LOG; mode++) {
        struct pattern *pattern = selection->patterns[mode][is_mpi];
        if (pattern && pattern_matches(pattern, text_of(name)))
            return mode;
    }
    return MODE_PASS;
}

bool symbol_marks_mpi(const char *symbol)
{
    char *name = mpi_function_name(symbol, &(bool){false});
    bool has_row = name && mpi_signature_of(name).role != MPI_ROLE_NONE;
    free(name);
    return has_row;
}

bool functions_takes_mpi_symbol(struct function_selection *selection, const char *symbol)
{
    char *name = mpi_function_name(symbol, &(bool){false});
    bool is_taken = name && mode_of(selection, name, true) != MODE_PASS;
    free(name);
    return is_taken;
}

static uint32_t number_of(struct function_selection *selection, const char *text, bool is_mpi)
{
    char *key = format_string("%d%s", is_mpi, text);
    struct string_entry *entry = string_map_enter(&selection->names, text_of(key));
    free(key);
    struct function_name name = {(char *)entry->name.data + 1, is_mpi};
    entry->value = entry->value ? entry->value : copy_bytes(&name, sizeof name);
    return entry->index;
}

const struct function_name *functions_name(const struct function_selection *selection,
                                           uint32_t name)
{
    return name < selection->names.count ? selection->names.entries[name]->value : NULL;
}

static void describe_mpi(struct function_selection *selection, const char *name, bool is_fortran,
                         bool tracks, struct stubbed_function *function)
{
    struct mpi_signature signature = mpi_signature_of(name);
    function->mode = mode_of(selection, name, true);
    if (function->mode == MODE_PASS && tracks && signature.role)
        function->mode = MODE_TRACK;
    function->treatment = is_fortran ? TREAT_BINDING : TREAT_CALL;
    function->stack_limit = MPI_STACK_BYTES;
    if (!is_fortran)
        function->mpi = signature;
}

static void describe_other(struct function_selection *selection, const char *symbol, bool is_libc,
                           struct stubbed_function *function)
{
    function->mode = mode_of(selection, symbol, false);
    function->stack_limit = is_libc ? LIBC_STACK_BYTES : UINT16_MAX;
    if (function->mode == MODE_PASS && !is_libc)
        return;
    for (size_t i = 0; i < COUNT_OF(special_functions); i++)
        if (pattern_matches(selection->special[i], text_of(symbol)))
            function->treatment = special_functions[i].treatment;
    if (pattern_matches(selection->never_stubbed, text_of(symbol)))
        function->mode = MODE_PASS;
}

bool functions_describe(struct function_selection *selection, const char *symbol,
                        const struct symbol_origin *origin, struct stubbed_function *function)
{
    *function = (struct stubbed_function){0};
    bool is_fortran = false;
    char *mpi_name = origin->is_mpi ? mpi_function_name(symbol, &is_fortran) : NULL;
    if (mpi_name)
        describe_mpi(selection, mpi_name, is_fortran, origin->tracks_mpi, function);
    else if (!origin->is_mpi || !is_mpi_name(symbol)) /* MPI knows its callbacks by address */
        describe_other(selection, symbol, origin->is_libc, function);
    bool is_stubbed = function->mode != MODE_PASS || function->treatment == TREAT_LONGJMP ||
                      function->treatment == TREAT_DLADDR;
    if (is_stubbed)
        function->name = number_of(selection, mpi_name ? mpi_name : symbol, mpi_name);
    free(mpi_name);
    return is_stubbed;
}
