#include "reports/analysis/name_family.h"

#include <ctype.h>

#include "common/base/hash.h"

void put_name_family(struct buffer *buffer, struct text name, char mark)
{
    for (size_t i = 0; i < name.size; i++) {
        if (!isdigit((unsigned char)name.data[i]))
            put_char(buffer, name.data[i]);
        else if (i == 0 || !isdigit((unsigned char)name.data[i - 1]))
            put_char(buffer, mark);
    }
}

uint64_t name_family_hash(struct text name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        if (!isdigit((unsigned char)name.data[i]))
            hash = hash * 131 + (unsigned char)name.data[i];
    return hash_number(0, hash);
}
