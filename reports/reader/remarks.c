#include "reports/reader/remarks.h"

#include <stdlib.h>

#include "common/base/memory.h"

void remarks_add(struct remarks *remarks, char *line)
{
    ARRAY_APPEND(remarks->lines, remarks->count, line);
}

void remarks_add_copies(struct remarks *remarks, const struct remarks *others)
{
    for (size_t i = 0; i < others->count; i++)
        remarks_add(remarks, copy_string(others->lines[i]));
}

void remarks_release(struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->count; i++)
        free(remarks->lines[i]);
    free(remarks->lines);
    *remarks = (struct remarks){0};
}
