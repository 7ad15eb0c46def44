#include "common/base/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"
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

int draft_create(const char *path, mode_t mode, char **draft)
{
    /* Unique across hosts, unless their clocks agree to the nanosecond. */
    *draft = format_string("%.*s.lanltrace-draft.%d.%" PRIx64, (int)(basename(path) - path), path,
                           (pid_t)syscall(SYS_gettid), clock_ns(CLOCK_REALTIME));
    int fd = open(*draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0) {
        free(*draft);
        *draft = NULL;
    }
    return fd;
}

void draft_discard(char *draft)
{
    int cause = errno;
    if (draft)
        unlink(draft);
    free(draft);
    errno = cause;
}

int replace_whole_file(const char *path, const void *bytes, size_t size, mode_t mode,
                       struct error *error)
{
    char *temporary;
    int fd = draft_create(path, mode, &temporary);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (file)
        fwrite(bytes, 1, size, file);
    int result = finish_writing(file, path, error);
    if (result == 0 && rename(temporary, path) != 0)
        result = error_set_errno(error, "cannot replace %s", path);
    if (result != 0)
        draft_discard(temporary);
    else
        free(temporary);
    return result;
}
