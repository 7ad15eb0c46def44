#include "reports/export/export.h"

#include <strings.h>

#include "common/memory.h"
#include "reports/text/buffer.h"

static const struct export_format formats[] = {
    {"jsonl", export_jsonl},
};

const struct export_format *export_format_find(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        put_format(&known, "%s%s", i ? ", " : "", formats[i].name);
    error_set(error, "unknown format \"%s\"; the formats are: %s", name, known.data);
    buffer_release(&known);
    return NULL;
}
