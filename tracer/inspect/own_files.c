#include "tracer/inspect/own_files.h"

#include "common/base/memory.h"

static bool exist;

void own_files_begin(void)
{
    exist = true;
}

bool program_serves_files(struct text path)
{
    static const char *const servers[] = {
        "/squashfuse", "/squashfuse_ll", "/fuse-overlayfs", "/fuse2fs", "/gocryptfs",
        "/sshfs",      "/s3fs",          "/dfuse",          "/cvmfs2",  "/bindfs"};
    for (size_t i = 0; i < COUNT_OF(servers); i++)
        if (text_ends_with(path, servers[i]))
            return true;
    return false;
}

bool own_files_may_hold(const char *type)
{
    return exist && (text_starts_with(text_of(type), "fuse") || strcmp(type, "overlay") == 0);
}
