#include "tracer/inspect/mount_table.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/launch/proc.h"

enum field {
    ID,
    PARENT,
    DEVICE,
    ROOT,
    POINT,
    LEADING_FIELDS,
};

uint64_t kernel_identity(void)
{
    static uint64_t identity;
    char text[HOST_NAME_MAX + 1] = "";
    if (identity)
        return identity;
    if (proc_read("/proc/sys/kernel/random/boot_id", text, sizeof text) <= 0)
        gethostname(text, sizeof text - 1);
    return identity = hash_bytes(0, text, strlen(text));
}

/* The kernel writes a space, a tab, a newline and a backslash in octal. */
static char *next_field(char **line)
{
    char *field = strsep(line, " "), *to = field;
    if (!field)
        return NULL;
    for (const char *from = field; *from; to++) {
        bool is_escape = from[0] == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (from[1] & 3) << 6 | (from[2] & 7) << 3 | (from[3] & 7) : *from);
        from += is_escape ? 4 : 1;
    }
    *to = '\0';
    return field;
}

/* Hosts reach one server by different addresses, and mount different directories of it. So only
 * the path after the address counts: its first name is Lustre's file system, and NFS and Ceph put
 * the server's own identity in every handle. */
static void name_shared_store(struct view_mount *mount)
{
    const char *type = strcmp(mount->type, "nfs4") == 0 ? "nfs" : mount->type;
    const char *name = mount->source, *path = strstr(name, ":/");
    size_t size = strlen(name);
    if (path && mount->kind.has_handles) {
        name = path + 2;
        size = strcmp(type, "lustre") == 0 ? strcspn(name, "/") : 0;
        char *root = format_string("/%s/%s", name + size, mount->root);
        free(mount->root);
        mount->root = root;
    }
    mount->store = hash_bytes(hash_bytes(0, type, strlen(type)), name, size);
}

static bool parse_mount(char *line, const char *root, struct view_mount *mount)
{
    char *fields[LEADING_FIELDS], *tail = strstr(line, " - ");
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (int i = 0; i < LEADING_FIELDS; i++)
        fields[i] = next_field(&line);
    const char *type = next_field(&tail), *source = next_field(&tail);
    if (!fields[POINT] || !source)
        return false;
    bool is_jailed = root[1], is_root = !fields[POINT][1];
    *mount = (struct view_mount){
        .kernel_id = (int)strtol(fields[ID], NULL, 10),
        .store = hash_bytes(kernel_identity(), fields[DEVICE], strlen(fields[DEVICE])),
        .point =
            format_string("%s%s", is_jailed ? root : "", is_jailed && is_root ? "" : fields[POINT]),
        .type = copy_string(type),
        .at = copy_string(fields[POINT]),
        .root = copy_string(fields[ROOT]),
        .source = copy_string(source),
        .kind = file_system_kind(type, source),
    };
    if (mount->kind.is_shared)
        name_shared_store(mount);
    return true;
}

void mount_table_read(pid_t tid, struct view *view, const struct view *outer)
{
    char path[PROC_PATH_SIZE];
    size_t size, count = 0;
    char *text = read_whole_file(proc_path(path, tid, "mountinfo"), &size);
    if (!text)
        return;
    struct view_mount *mounts = NULL, mount;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (parse_mount(line, view->root, &mount))
            ARRAY_APPEND(mounts, count, mount);
    free(text);
    view_set_mounts(view, mounts, count, outer);
}
