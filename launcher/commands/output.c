#include "launcher/commands/output.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/base/whole_file.h"

enum {
    LINKS_MAX = 40
};

static const char *volatile unfinished_draft;

static void discard_and_end(int number)
{
    if (unfinished_draft)
        unlink(unfinished_draft);
    raise(number);
}

static void discard_on_signals(const char *draft)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    unfinished_draft = draft;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(endings[i],
                      &(struct sigaction){.sa_handler = discard_and_end, .sa_flags = SA_RESETHAND},
                      NULL);
    }
}

/* A link stays a link, even one that leads nowhere yet. Returns NULL for one into /proc, as
 * /dev/stdout is: it stands for an open file, not for a name. */
static char *follow_links(const char *name)
{
    char *path = copy_string(name), link[PATH_MAX];
    ssize_t size;
    for (int i = 0; i < LINKS_MAX && (size = readlink(path, link, sizeof link - 1)) > 0; i++) {
        link[size] = '\0';
        char *directory = realpath(dirname(path), NULL);
        free(path);
        bool is_open_file = !directory || text_starts_with(text_of(directory), "/proc/");
        path = is_open_file ? NULL : path_join(directory, link);
        free(directory);
        if (!path)
            break;
    }
    return path;
}

int output_open(struct output *output, const char *name, struct error *error)
{
    *output = (struct output){.file = stdout, .name = name};
    if (!name)
        return 0;
    struct stat old;
    bool exists = stat(name, &old) == 0;
    if (exists ? S_ISREG(old.st_mode) && access(name, W_OK) == 0 : errno == ENOENT)
        output->target = follow_links(name);
    int fd = output->target ? draft_create(output->target, 0666, &output->draft) : -1;
    if (fd >= 0 && exists)
        fchmod(fd, old.st_mode & ALLPERMS);
    if (fd >= 0)
        discard_on_signals(output->draft);
    output->file = !output->target ? fopen(name, "we") : fd >= 0 ? fdopen(fd, "w") : NULL;
    if (output->file)
        return 0;
    error_set_errno(error, "cannot write %s", name);
    free(output->target);
    return -1;
}

int output_close(struct output *output, int failure, struct error *error)
{
    if (fflush(output->file) != 0 && !failure)
        failure = errno;
    clearerr(output->file);
    if (output->name && fclose(output->file) != 0 && !failure)
        failure = errno;
    if (output->draft && !failure && rename(output->draft, output->target) != 0)
        failure = errno;
    unfinished_draft = NULL;
    draft_discard(output->draft);
    free(output->target);
    /* A reader such as `head` has seen all that it wants. */
    if (!failure || failure == EPIPE)
        return 0;
    errno = failure;
    return error_set_errno(error, "cannot write %s",
                           output->name ? output->name : "to standard output");
}
