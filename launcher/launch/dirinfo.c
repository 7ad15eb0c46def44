#include "launcher/launch/dirinfo.h"

#include <errno.h>
#include <inttypes.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <time.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/shell_quote.h"
#include "launcher/launch/mount_survey.h"

/* Shell commands, given the directory as $1. A hung server must not hold the job up. */
static const struct {
    const char *type, *command;
} layout_tools[] = {
    {"lustre", "timeout 20 lfs getstripe -d \"$1\"; timeout 20 lfs df \"$1\""},
    {"gpfs", "PATH=$PATH:/usr/lpp/mmfs/bin; timeout 20 mmlsattr -L \"$1\""},
};

static void print_field(FILE *out, const char *name, const char *value)
{
    char *quoted = shell_quote(value);
    fprintf(out, "%-18s%s\n", name, quoted);
    free(quoted);
}

static void run_layout_tool(FILE *out, const char *command, const char *directory)
{
    char *quoted = shell_quote(directory);
    char *script = format_string("set -- %s; exec </dev/null 2>&1; %s", quoted, command);
    FILE *output = popen(script, "re");
    if (output) {
        fputs("  layout\n", out);
        for (char line[4096]; fgets(line, sizeof line, output);)
            fprintf(out, "    %s", line);
        pclose(output);
    }
    free(script);
    free(quoted);
}

static bool is_within(const char *path, const char *mount_point)
{
    size_t length = strlen(mount_point);
    return strncmp(path, mount_point, length) == 0 &&
           (length == 1 || path[length] == '/' || path[length] == '\0');
}

static void release_mount(struct mntent *mount)
{
    free(mount->mnt_dir);
    free(mount->mnt_fsname);
    free(mount->mnt_type);
    free(mount->mnt_opts);
}

static void describe_mount(FILE *out, const char *real_path)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return;
    /* The deepest mount point wins, and of those at one point the last. */
    struct mntent mount = {0};
    for (const struct mntent *entry; (entry = getmntent(mounts));) {
        if (!is_within(real_path, entry->mnt_dir) ||
            (mount.mnt_dir && strlen(entry->mnt_dir) < strlen(mount.mnt_dir)))
            continue;
        release_mount(&mount);
        mount = (struct mntent){.mnt_dir = copy_string(entry->mnt_dir),
                                .mnt_fsname = copy_string(entry->mnt_fsname),
                                .mnt_type = copy_string(entry->mnt_type),
                                .mnt_opts = copy_string(entry->mnt_opts)};
    }
    endmntent(mounts);
    if (!mount.mnt_dir)
        return;
    print_field(out, "  mount", mount.mnt_dir);
    print_field(out, "  device", mount.mnt_fsname);
    print_field(out, "  type", mount.mnt_type);
    print_field(out, "  options", mount.mnt_opts);
    for (size_t i = 0; i < COUNT_OF(layout_tools); i++)
        if (strcmp(mount.mnt_type, layout_tools[i].type) == 0)
            run_layout_tool(out, layout_tools[i].command, real_path);
    release_mount(&mount);
}

static void describe_space(FILE *out, const struct statvfs *space)
{
    const struct {
        const char *name;
        uint64_t value;
    } rows[] = {
        {"block size", space->f_bsize},
        {"total bytes", (uint64_t)space->f_blocks * space->f_frsize},
        {"free bytes", (uint64_t)space->f_bavail * space->f_frsize},
        {"total inodes", space->f_files},
        {"free inodes", space->f_favail},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        fprintf(out, "  %-16s%" PRIu64 "\n", rows[i].name, rows[i].value);
}

static void describe_directory(FILE *out, const char *path)
{
    print_field(out, "directory", path);
    char *real_path = realpath(path, NULL);
    struct statvfs space;
    if (real_path && statvfs(real_path, &space) == 0) {
        describe_space(out, &space);
        describe_mount(out, real_path);
    } else {
        fprintf(out, "  %-16s%s\n", "error", strerror(errno));
    }
    fputc('\n', out);
    free(real_path);
}

static void print_heading(FILE *out, enum dirinfo_moment moment)
{
    char date[64];
    struct tm local;
    strftime(date, sizeof date, "%F %T %z", localtime_r(&(time_t){time(NULL)}, &local));
    fprintf(out, "# File systems %s the job, %s\n", moment == DIRINFO_BEFORE ? "before" : "after",
            date);
}

void dirinfo_append(const char *run_directory, const char *working_directory,
                    const struct option_values *others, enum dirinfo_moment moment)
{
    struct error error;
    char *name = format_string("%s/dirinfo", run_directory);
    FILE *out = fopen(name, "ae");
    if (out) {
        print_heading(out, moment);
        describe_directory(out, working_directory);
        for (size_t i = 0; i < others->count; i++) {
            char *path = path_join(working_directory, others->items[i]);
            describe_directory(out, path);
            free(path);
        }
    }
    int result = out && fclose(out) == 0 ? 0 : error_set_errno(&error, "cannot write %s", name);
    free(name);
    if (result < 0 || (moment == DIRINFO_BEFORE && mount_survey_save(run_directory, &error) < 0))
        tell_user("%s", error.text);
}
