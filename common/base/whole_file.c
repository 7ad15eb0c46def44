#include "common/base/whole_file.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"

char *read_whole_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *bytes = NULL;
    size_t capacity = 0;
    for (*size = 0; *size == capacity; *size += fread(bytes + *size, 1, capacity - *size, file)) {
        capacity = capacity ? 2 * capacity : BUFSIZ;
        bytes = reallocate(bytes, capacity);
    }
    bytes[*size] = '\0';
    if (ferror(file)) {
        free(bytes);
        bytes = NULL;
        *size = 0;
    }
    fclose(file);
    return bytes;
}

int finish_writing(FILE *file, const char *path, struct error *error)
{
    bool failed = !file || ferror(file);
    if ((file && fclose(file) != 0) || failed)
        return error_set_errno(error, "cannot write %s", path);
    return 0;
}

int replace_whole_file(const char *path, const void *bytes, size_t size, mode_t mode,
                       struct error *error)
{
    char *temporary = format_string("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (file) {
        fchmod(fd, mode);
        fwrite(bytes, 1, size, file);
    }
    int result = finish_writing(file, path, error);
    if (result == 0 && rename(temporary, path) != 0)
        result = error_set_errno(error, "cannot replace %s", path);
    if (result != 0 && fd >= 0)
        unlink(temporary);
    free(temporary);
    return result;
}
