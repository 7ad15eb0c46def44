#include "reports/symbols/variables.h"

#include <ctype.h>
#include <dwarf.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/symbols/placement.h"
#include "reports/symbols/readable_name.h"
#include "reports/symbols/type_name.h"
#include "reports/symbols/value_text.h"
#include "reports/symbols/variable_scope.h"

enum {
    SCOPES_MAX = 16 /* namespaces within each other */
};

static bool find_constant(Dwarf_Die *variable, struct location *location)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr_integrate(variable, DW_AT_const_value, &attribute))
        return false;
    *location = (struct location){LOCATION_VALUE, 0};
    Dwarf_Block block;
    if (dwarf_formblock(&attribute, &block) != 0)
        return dwarf_formudata(&attribute, &location->number) == 0;
    if (block.length <= sizeof location->number)
        memcpy(&location->number, block.data, block.length);
    else
        location->kind = LOCATION_UNKNOWN;
    return true;
}

/* Strings are quoted already; this is for names out of a damaged or hostile file. */
static char *take_printable(struct buffer *buffer)
{
    char *text = buffer_take_string(buffer);
    for (char *at = text; *at; at++)
        *at = isprint((unsigned char)*at) ? *at : '?';
    return text;
}

/* Empties `type`, whose dimensions go after the name. */
static char *declare(struct buffer *type, const char *name)
{
    char *words = buffer_take_string(type);
    shorten_cxx_name(words);
    size_t size = strlen(words);
    for (char *open; size && words[size - 1] == ']' && (open = memrchr(words, '[', size));)
        size = open - words;
    bool is_pointer = size && strchr("*&", words[size - 1]);
    put_format(type, "%.*s%s%s%s", (int)size, words, is_pointer ? "" : " ", name, words + size);
    free(words);
    return take_printable(type);
}

/* `this` is called artificial too, and so are some of a Fortran procedure's arrays. */
static bool is_compilers_own(Dwarf_Die *variable, const char *name)
{
    return dwarf_hasattr_integrate(variable, DW_AT_artificial) &&
           (name[0] == '_' || strpbrk(name, ".$"));
}

static void visit(const struct expression_scope *scope, Dwarf_Die *variable,
                  variable_handler *handle, void *context)
{
    int tag = dwarf_tag(variable);
    const char *name = die_string(variable, DW_AT_name);
    if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !name ||
        dwarf_hasattr(variable, DW_AT_declaration) || is_compilers_own(variable, name))
        return;
    Dwarf_Die room, *type = die_type(variable, &room);
    struct buffer text = {0};
    put_type_name(&text, type);
    char *declaration = declare(&text, name);

    struct location location;
    if (die_locate(scope, variable, DW_AT_location, &location) ||
        find_constant(variable, &location))
        put_value(&text, scope, type, location);
    else
        put_string(&text, "<optimized out>");
    char *value = take_printable(&text);
    handle(context, declaration, value);
    free(declaration);
    free(value);
}

/* All copies of a scope share its static variables, which only the original lists. */
static void visit_statics(const struct expression_scope *scope, Dwarf_Die *copy,
                          variable_handler *handle, void *context)
{
    Dwarf_Attribute attribute;
    Dwarf_Die original, variable;
    if (!dwarf_formref_die(dwarf_attr(copy, DW_AT_abstract_origin, &attribute), &original))
        return;
    FOR_EACH_CHILD (&variable, &original)
        if (single_operation(dwarf_attr(&variable, DW_AT_location, &attribute)) == DW_OP_addr)
            visit(scope, &variable, handle, context);
}

void variables_visit(const struct snapshot *snapshot, const struct call_step *step,
                     variable_handler *handle, void *context)
{
    if (!step->source->scope_count || !step->frame->state)
        return;
    struct expression_scope scope = variable_scope(snapshot, step);
    for (size_t i = 0; i < step->source->scope_count; i++) {
        Dwarf_Die variable;
        FOR_EACH_CHILD (&variable, &step->source->scopes[i])
            visit(&scope, &variable, handle, context);
        visit_statics(&scope, &step->source->scopes[i], handle, context);
    }
}

struct global_search {
    const struct expression_scope *scope;
    const char *name;
    variable_handler *handle;
    void *context;
};

static bool is_named(const char *sought, Dwarf_Die *owner, Dwarf_Die *variable, bool ignores_case)
{
    const char *name = die_string(variable, DW_AT_name), *owners = die_string(owner, DW_AT_name);
    char *full = format_string("%s::%s", owners ? owners : "", name ? name : "");
    int (*compare)(const char *, const char *) = ignores_case ? strcasecmp : strcmp;
    bool is_same = name && (compare(sought, name) == 0 || compare(sought, full) == 0);
    free(full);
    return is_same;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool find_global(const struct global_search *search, Dwarf_Die *owner, int depth)
{
    bool found = false;
    Dwarf_Die child;
    FOR_EACH_CHILD (&child, owner) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_module || tag == DW_TAG_namespace) && depth < SCOPES_MAX) {
            found |= find_global(search, &child, depth + 1);
        } else if (tag == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_location) &&
                   is_named(search->name, owner, &child, dwarf_tag(owner) == DW_TAG_module)) {
            visit(search->scope, &child, search->handle, search->context);
            found = true;
        }
    }
    return found;
}

bool variables_visit_global(const struct snapshot *snapshot, const struct call_step *step,
                            const char *name, variable_handler *handle, void *context)
{
    if (!step->source->scope_count || !step->frame->state)
        return false;
    struct expression_scope scope = variable_scope(snapshot, step);
    Dwarf *dwarf = dwarf_cu_getdwarf(step->source->scopes->cu);
    bool found = false;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        found |= find_global(&(struct global_search){&scope, name, handle, context}, &unit, 0);
    return found;
}
