#include "common/base/path_resolve.h"

struct path_parts path_split(struct text path)
{
    size_t slash = (const char *)memrchr(path.data, '/', path.size) - path.data;
    return (struct path_parts){{path.data, slash ? slash : 1}, text_from(path, slash + 1)};
}

struct text path_within(struct text directory, struct text path)
{
    if (!path_is_absolute(path) || !path_is_absolute(directory))
        return (struct text){0};
    if (directory.size == 1)
        return path;
    if (path.size < directory.size || memcmp(path.data, directory.data, directory.size) != 0)
        return (struct text){0};
    if (path.size == directory.size)
        return text_of("/");
    return path.data[directory.size] == '/' ? text_from(path, directory.size) : (struct text){0};
}

struct text path_resolve(char *joined, struct text directory, struct text name)
{
    if (!name.data)
        return name;
    size_t size = 0;
    if (!path_is_absolute(name)) {
        if (!path_is_absolute(directory))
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
