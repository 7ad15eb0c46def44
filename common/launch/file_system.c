#include "common/launch/file_system.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"

enum {
    OLD_LUSTRE_STRIPE_SIZE = 1 << 20
};

struct file_system_kind file_system_kind(const char *type, const char *source)
{
    static const struct {
        const char *types;
        struct file_system_kind kind;
    } known[] = {
        {"@(ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|squashfs|erofs|overlay)", {false, true, false}},
        {"@(tmpfs|devtmpfs|ramfs|rootfs|hugetlbfs)", {false, true, true}},
        {"@(nfs|nfs4|lustre|ceph|gfs2|ocfs2)", {true, true, false}},
        {"@(gpfs|cvfs|cxfs)", {true, false, false}},
        {"@(proc|sysfs|devpts|mqueue|cgroup*|debugfs|tracefs|securityfs|autofs)",
         {false, false, false}},
        {"fuse.@(squashfuse*|fuse-overlayfs|fuse2fs|lxcfs)", {false, false, false}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (fnmatch(known[i].types, type, FNM_EXTMATCH) == 0)
            return known[i].kind;
    bool is_on_disk = fnmatch("/dev/!(fuse)", source, FNM_EXTMATCH) == 0;
    return (struct file_system_kind){!is_on_disk, false, false};
}

/* Lustre reports a page, but it locks and places data by the stripe. Each client has the file
 * system's default, which is 4 MiB from 2.16, without asking a server. */
static uint64_t lustre_stripe_size(const char *source)
{
    const char *start = strstr(source, ":/"), *name = start ? start + 2 : "*";
    char *pattern =
        format_string("/sys/fs/lustre/lov/%.*s-clilov-*/stripesize", (int)strcspn(name, "/"), name);
    glob_t found = {0};
    size_t size;
    char *text =
        glob(pattern, 0, NULL, &found) == 0 ? read_whole_file(found.gl_pathv[0], &size) : NULL;
    uint64_t stripe = text ? strtoull(text, NULL, 10) : 0;
    free(text);
    globfree(&found);
    free(pattern);
    return stripe ? stripe : OLD_LUSTRE_STRIPE_SIZE;
}

uint64_t file_system_block_size(const char *type, const char *source, const char *point)
{
    struct statvfs space;
    if (strcmp(type, "lustre") == 0)
        return lustre_stripe_size(source);
    /* Asking an automount point would mount it. */
    return strcmp(type, "autofs") != 0 && statvfs(point, &space) == 0 ? space.f_bsize : 0;
}
