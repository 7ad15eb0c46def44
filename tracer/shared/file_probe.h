/* What the kernel says of a file that is open, as both engines ask it. Neither question reaches a
 * file system's servers, as fstat would: the handle and the name are made from the host's memory.
 */
#pragma once

#include <fcntl.h>
#include <linux/limits.h>
#include <stdint.h>

#include "common/base/hash.h"

enum {
    /* AT_HANDLE_FID, from Linux 6.5: also for file systems that NFS cannot export. */
    HANDLE_ONLY_IDENTIFIES = 0x200,
    NO_MOUNT = -1,
};

struct file_probe {
    /* A hash of the file's handle, or 0. A handle, unlike an inode's number, is not used again. */
    uint64_t handle;
    int32_t mount;     /* the kernel's id, or NO_MOUNT */
    int32_t name_size; /* 0 if the name was not asked for; -errno if it cannot be had */
    char name[PATH_MAX];
};

union handle_buffer {
    struct file_handle handle;
    char room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
};

static inline uint64_t handle_hash(const struct file_handle *handle)
{
    return hash_bytes(handle->handle_type, handle->f_handle, handle->handle_bytes);
}

/* In a set of mounts that is kept in one word. */
static inline uint64_t mount_bit(int32_t mount)
{
    return UINT64_C(1) << (mount & 63);
}
