#include "replay/ranks/target.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "replay/plan/layout.h"

const int ending_signals[ENDING_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};

bool target_is_used(const char *path)
{
    return directory_holds_more_than(path, CONTROL_DIRECTORY);
}

static int claimed_fd;

/* Until the play starts, the control directory holds no more than these. */
static void tidy_and_end(int number)
{
    unlinkat(claimed_fd, PLAN_FILE, 0);
    unlinkat(claimed_fd, CONTROL_DIRECTORY "/contact", 0);
    unlinkat(claimed_fd, CONTROL_DIRECTORY, AT_REMOVEDIR);
    raise(number);
}

static void tidy_on_signals(int fd)
{
    claimed_fd = fd;
    for (size_t i = 0; i < ENDING_SIGNALS; i++)
        if (signal(ending_signals[i], SIG_IGN) != SIG_IGN)
            sigaction(ending_signals[i],
                      &(struct sigaction){.sa_handler = tidy_and_end, .sa_flags = SA_RESETHAND},
                      NULL);
}

int target_claim(struct target *target, const char *path, struct error *error)
{
    *target = (struct target){path, .was_made = mkdir(path, 0700) == 0, .fd = -1};
    if (!target->was_made && errno != EEXIST)
        return error_set_errno(error, "cannot make %s", path);
    if ((target->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_set_errno(error, "cannot replay into %s", path);
    /* Of two replays that find it empty, only one can make the control directory. */
    bool is_used = target_is_used(path);
    if (!is_used && mkdirat(target->fd, CONTROL_DIRECTORY, 0700) == 0) {
        target->control = format_string("%s/" CONTROL_DIRECTORY, path);
        tidy_on_signals(target->fd);
        return 0;
    }
    if (is_used || errno == EEXIST)
        return error_set(error, "%s is not empty; a replay needs a new or empty directory", path);
    return error_set_errno(error, "cannot replay into %s", path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void target_release(struct target *target, bool has_failed)
{
    if (target->control)
        nftw(target->control, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    if (target->was_made && has_failed)
        rmdir(target->path);
    free(target->control);
    target->control = NULL;
    target->was_made = false;
}
