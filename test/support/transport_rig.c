#include "test/support/transport_rig.h"

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "aggregator/aggregator.h"
#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"
#include "common/wire/contact.h"
#include "common/wire/spool.h"

static void require(bool condition, const char *otherwise)
{
    if (!condition) {
        tell_user("transport rig: %s", otherwise);
        abort();
    }
}

struct rig *rig_create(void)
{
    static char *temporary;
    if (!temporary)
        temporary = copy_string(spool_root(0));
    struct rig *rig = allocate(sizeof *rig);
    rig->root = format_string("%s/rig.XXXXXX", temporary);
    require(mkdtemp(rig->root), "cannot make a directory");
    setenv("TMPDIR", rig->root, true);
    signal(SIGPIPE, SIG_IGN);

    struct error error;
    rig->run_directory = format_string("%s/run", rig->root);
    rig->job = job_create((char *[]){"app", NULL}, &(struct capture_settings){0});
    require(run_directory_create(rig->run_directory, &error) == 0 &&
                job_save(rig->job, rig->run_directory, &error) == 0,
            error.text);
    return rig;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void rig_destroy(struct rig *rig)
{
    if (rig->aggregator) {
        kill(rig->aggregator, SIGKILL);
        rig_reap_aggregator(rig, NULL);
    }
    nftw(rig->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    job_destroy(rig->job);
    free(rig->run_directory);
    free(rig->root);
    free(rig);
}

void rig_start_aggregator(struct rig *rig)
{
    contact_withdraw(rig->run_directory);
    rig->aggregator = fork();
    if (rig->aggregator == 0) {
        struct error error;
        struct aggregator_settings settings = {.loopback_only = true};
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        require(aggregator_run(rig->run_directory, &settings, &error) == 0, error.text);
        _exit(EXIT_SUCCESS);
    }
    for (struct contact contact; !contact_load(&contact, rig->run_directory); usleep(500))
        require(waitpid(rig->aggregator, NULL, WNOHANG) == 0, "the aggregator did not start");
}

int rig_reap_aggregator(struct rig *rig, struct rusage *usage)
{
    int status;
    require(wait4(rig->aggregator, &status, 0, usage) > 0, "there is no aggregator");
    rig->aggregator = 0;
    return status;
}

struct frame_header numbered_frame(char *frame, uint32_t rank, uint32_t sequence, uint32_t size)
{
    struct frame_header header = {.version = FRAME_VERSION,
                                  .size = size,
                                  .records_size = 1,
                                  .rank = rank,
                                  .sequence = sequence,
                                  .stream = rank + 1};
    memset(frame + FRAME_HEADER_SIZE, (int)sequence, size - FRAME_HEADER_SIZE);
    frame_seal(frame, &header);
    return header;
}

static glob_t find_files(const struct rig *rig, const char *pattern)
{
    glob_t found = {0};
    char *whole = format_string("%s/%s", rig->root, pattern);
    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

size_t rig_count_files(const struct rig *rig, const char *pattern)
{
    glob_t found = find_files(rig, pattern);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static size_t note_frames(const char *path, uint32_t rank, struct int_map *seen)
{
    size_t size, count = 0;
    char *bytes = read_whole_file(path, &size);
    struct frame_header header;
    for (size_t offset = 0; offset < size; offset += header.size) {
        require(frame_check(bytes + offset, size - offset, &header) == FRAME_INTACT, path);
        if (header.rank == rank) {
            int_map_put(seen, header.sequence, seen);
            count++;
        }
    }
    free(bytes);
    return count;
}

struct stored_frames rig_stored_frames(const struct rig *rig, uint32_t rank)
{
    struct stored_frames stored = {0};
    struct int_map seen = {0};
    glob_t files = find_files(rig, "run/" RUN_RECORDS "/*" RUN_FRAMES_SUFFIX);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        size_t count = note_frames(files.gl_pathv[i], rank, &seen);
        if (strstr(files.gl_pathv[i], "/aggregator-"))
            stored.through_aggregator += count;
    }
    globfree(&files);
    stored.distinct = seen.count;
    while (int_map_get(&seen, stored.unbroken))
        stored.unbroken++;
    int_map_clear(&seen, NULL);
    return stored;
}
