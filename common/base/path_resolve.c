#include "common/base/path_resolve.h"

static bool is_absolute(struct text path)
{
    return path.data && path.size > 0 && path.data[0] == '/';
}

struct text path_resolve(char *joined, struct text directory, struct text name)
{
    if (!name.data)
        return name;
    size_t size = 0;
    if (!is_absolute(name)) {
        if (!is_absolute(directory))
            return (struct text){0};
        size = directory.size == 1 ? 0 : directory.size;
        memcpy(joined, directory.data, size);
    }
    for (size_t at = 0; at < name.size; at++) {
        size_t start = size;
        joined[size++] = '/';
        while (at < name.size && name.data[at] != '/')
            joined[size++] = name.data[at++];
        size_t length = size - start - 1;
        if (length == 0 || (length == 1 && joined[size - 1] == '.')) {
            size = start;
        } else if (length == 2 && joined[size - 1] == '.' && joined[size - 2] == '.') {
            const char *parent = memrchr(joined, '/', start);
            size = parent ? (size_t)(parent - joined) : 0;
        }
    }
    if (size == 0)
        joined[size++] = '/';
    return (struct text){joined, size};
}
