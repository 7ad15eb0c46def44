#include "reports/text/choice.h"

#include <strings.h>

#include "common/base/buffer.h"

const void *find_format(const void *rows, size_t count, size_t row_size, const char *name,
                        struct error *error)
{
    struct buffer known = {0};
    const void *found = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *const *row = (const void *)((const char *)rows + i * row_size);
        put_format(&known, "%s%s", i ? ", " : "", *row);
        found = strcasecmp(name, *row) == 0 ? row : found;
    }
    if (!found)
        error_set(error, "unknown format \"%s\"; the formats are: %s", name, known.data);
    buffer_release(&known);
    return found;
}
