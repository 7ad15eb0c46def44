#include "tracer/send/rank_file.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/job.h"
#include "common/format/run_directory.h"

static struct frame_file *create_file(const struct destination *destination, struct error *error)
{
    run_directory_refresh(destination->run_directory);
    struct job *job = job_load(destination->run_directory, error);
    bool ours = job && strcmp(job->id, destination->job_id) == 0;
    job_destroy(job);
    if (!ours)
        return NULL;
    const struct peer_identity *identity = &destination->identity;
    bool is_inner = identity->world || identity->role == PEER_HELPER;
    char *prefix =
        format_string("%s" RANK_FILE_PREFIX "%u", is_inner ? "inner-" : "", identity->rank);
    struct frame_file *file = frame_file_create(destination->run_directory, prefix, error);
    free(prefix);
    return file;
}

int rank_file_take(struct rank_file *rank_file, const struct destination *destination,
                   struct backlog *backlog)
{
    struct error ignored;
    if (!rank_file->file && !(rank_file->file = create_file(destination, &ignored)))
        return -1;
    if (!rank_file->buffer)
        rank_file->buffer = allocate(FRAME_SIZE_MAX);

    uint64_t position = 0;
    size_t size = backlog_read(backlog, &position, rank_file->buffer, FRAME_SIZE_MAX);
    if (size && (frame_file_append(rank_file->file, rank_file->buffer, size, &ignored) < 0 ||
                 frame_file_publish(rank_file->file, &ignored) < 0))
        return -1;
    backlog_release(backlog, position + size);
    return size > 0;
}

void rank_file_close(struct rank_file *rank_file)
{
    frame_file_close(rank_file->file);
    free(rank_file->buffer);
}
