#include "launcher/commands/selection_options.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "reports/reader/transfer.h"

int option_time(const struct option_row *option, const char *value, struct error *error)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"", SECOND_NS}, {"s", SECOND_NS}, {"ms", MILLISECOND_NS}, {"us", 1000}, {"ns", 1}};
    char *unit;
    long double amount = strtold(value, &unit);
    for (size_t i = 0; unit != value && amount >= 0 && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0) {
            *(int64_t *)option->field = llroundl(fminl(amount * units[i].ns, QUANTITY_LIMIT));
            return 0;
        }
    }
    return error_set(error,
                     "%s \"%s\" is not a time since the run's start; write one like 1.5 or 250ms",
                     option->name, value);
}

static int take_pattern(const struct option_row *option, const char *value,
                        enum pattern_scope scope, struct error *error)
{
    struct pattern **pattern = option->field;
    if (*pattern)
        return error_set(error, "%s is given twice; join the two with |", option->name);
    *pattern = pattern_create(value, scope, error);
    return *pattern ? 0 : error_add_context(error, "%s", option->name);
}

int option_path_pattern(const struct option_row *option, const char *value, struct error *error)
{
    return take_pattern(option, value, PATTERN_ANYWHERE, error);
}

int option_call_pattern(const struct option_row *option, const char *value, struct error *error)
{
    return take_pattern(option, value, PATTERN_WHOLE_NAME, error);
}

int selection_settle(struct selection *selection, struct error *error)
{
    if (selection->to < 0) /* not given */
        selection->to = 0;
    else if (selection->to <= selection->from)
        return error_set(error, "--to must be later than --from");
    return 0;
}
