#include "launcher/launch/mount_survey.h"

#include <mntent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/memory.h"
#include "common/launch/file_system.h"
#include "reports/reader/mounts.h"

enum {
    TIME_LIMIT_S = 1
};

struct survey {
    struct mounts mounts;
    char **sources;
    _Atomic uint64_t *block_sizes;
};

static void *ask_block_sizes(void *context)
{
    struct survey *survey = context;
    for (size_t i = 0; i < survey->mounts.count; i++) {
        const struct mount *mount = &survey->mounts.items[i];
        survey->block_sizes[i] =
            file_system_block_size(mount->type, survey->sources[i], mount->point);
    }
    return NULL;
}

/* A dead server must not hold up a job that does not use it. Returns false if the thread that asks
 * is still waiting, and so still has the survey. */
static bool ask_within_limit(struct survey *survey)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, ask_block_sizes, survey) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += TIME_LIMIT_S;
    return !started || pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

int mount_survey_save(const char *run_directory, struct error *error)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return error_set_errno(error, "cannot read /proc/self/mounts");
    struct survey *survey = allocate(sizeof *survey);
    size_t count = 0;
    for (const struct mntent *entry; (entry = getmntent(table));) {
        mounts_add(&survey->mounts, entry->mnt_dir, entry->mnt_type, 0);
        ARRAY_APPEND(survey->sources, count, copy_string(entry->mnt_fsname));
    }
    endmntent(table);
    survey->block_sizes = allocate(survey->mounts.count * sizeof *survey->block_sizes);

    bool answered = ask_within_limit(survey);
    for (size_t i = 0; i < survey->mounts.count; i++)
        survey->mounts.items[i].block_size = survey->block_sizes[i];
    int result = mounts_save(&survey->mounts, run_directory, error);
    if (answered) {
        while (count > 0)
            free(survey->sources[--count]);
        free(survey->sources);
        mounts_release(&survey->mounts);
        free((void *)survey->block_sizes);
        free(survey);
    }
    return result;
}
