#include "common/format/path_class.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "common/base/memory.h"

const char *const path_class_names[PATH_CLASSES] = {"app", "system", "mpi", "other"};

static const char *const mpi_patterns[] = {
    /* Open MPI and its runtimes. Their session directories follow TMPDIR. */
    "*/vader_segment.*", "*/sm_segment.*", "/dev/shm/open_mpi.*", "/dev/shm/osc_*",
    "*/ompi.*/pid.*", "*/ompi.*/jf.*", "*/ompi.[0-9]*/*", "*/prte.*/*", "*/prterun.*/*",
    "*/pmix_dstor_*", "*/pmix.[0-9]*", "*/spmix_appdir_*", "*/.openmpi/*", "*/.pmix/*", "*/.prte/*",
    "*/etc/openmpi*", "*/etc/pmix-*", "*/share/openmpi/*", "*/share/pmix/*", "*/lib/openmpi/*",
    "*/lib/pmix/*",
    /* MPI-IO's shared file pointers and lock tests, which lie beside the app's file */
    "*/.*.shfp.*", "*.locktest.[0-9]*", "/dev/shm/sem.OMPIO*",
    /* MPICH and Intel MPI */
    "*/mpich_shar_tmp*", "/dev/shm/mpich_*", "/dev/shm/Intel_MPI_*",
    /* The transports under them. UCX's peers open its segments through /proc. */
    "/dev/shm/ucx_shm_*", "/proc/[0-9]*/fd/[0-9]*", "*/ucx.conf", "/dev/shm/psm*_shm*",
    "/dev/shm/fi_shm_*", "/dev/infiniband/*", "/dev/hfi1*", "/dev/cxi*", "/dev/xpmem", "/dev/knem",
    NULL};

/* Not storage, although they have paths: glibc makes each named semaphore as sem.XXXXXX, and the
 * ranks of a replay share their plan. */
static const char *const other_patterns[] = {"/dev/shm/sem.*", "/memfd:*",
                                             "*/.lanltrace-replay/@(plan|contact)", NULL};

/* Data can live among the system's directories, and on a bare disk or tape. */
static const char *const app_patterns[] = {
    "/dev/shm/*",    "/run/media/*",   "/run/user/*", "/dev/[sv]d[a-z]*", "/dev/nvme*",
    "/dev/md[0-9]*", "/dev/mapper/*",  "/dev/disk/*", "/dev/pmem*",       "/dev/dax*",
    "/dev/st[0-9]*", "/dev/nst[0-9]*", NULL};

/* Not all of /usr: sites mount their projects' space under it. */
static const char *const system_patterns[] = {
    "/proc", "/sys", "/dev", "/etc", "/run", "/var/run", "/var/cache", "/var/lib/sss", "/bin",
    "/sbin", "/lib", "/lib32", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32",
    "/usr/lib64", "/usr/libexec", "/usr/share", "/usr/include", "/usr/local/bin", "/usr/local/etc",
    "/usr/local/lib", "/usr/local/lib64", "/usr/local/share",
    /* Code, wherever it is installed, and the places where the loader looks for it */
    "*.so", "*.so.[0-9]*", "*/glibc-hwcaps", "*/lib*/tls", "*/lib/python[0-9]*",
    "*/lib64/python[0-9]*", "*/site-packages", "*/__pycache__", "*/pyvenv.cfg",
    /* Container runtimes, their images, and the places where they unpack those */
    "*/@(bin|etc|libexec|var|var/lib)/apptainer", "*/@(bin|etc|libexec|var|var/lib)/singularity",
    "*/.apptainer", "*/.singularity", "/.singularity.d", "/image/root", "*/bin/unsquashfs", "*.sif",
    "*/rootfs-+([0-9])", "*/@(bundle|build)-temp-+([0-9])", NULL};

/* A cheap test that rules out most patterns: the longest run of plain letters must be there. */
static bool may_match(const char *pattern, const char *path, size_t size)
{
    struct text longest = {pattern, 0};
    if (*pattern == '/')
        return path[1] == pattern[1];
    while (*pattern) {
        size_t plain = strcspn(pattern, "*[@+");
        if (plain > longest.size)
            longest = (struct text){pattern, plain};
        pattern += plain;
        if (*pattern)
            pattern =
                1 + (*pattern == '*' ? pattern : strchr(pattern, *pattern == '[' ? ']' : ')'));
    }
    return memmem(path, size, longest.data, longest.size);
}

/* A pattern also covers all that lies under a directory which it matches. */
static bool matches(const char *const *patterns, const char *path)
{
    for (size_t size = strlen(path); *patterns; patterns++)
        if (may_match(*patterns, path, size) &&
            fnmatch(*patterns, path, FNM_LEADING_DIR | FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static enum path_class judge_by_name(const char *path)
{
    if (matches(mpi_patterns, path))
        return PATH_MPI;
    if (matches(other_patterns, path))
        return PATH_OTHER;
    return !matches(app_patterns, path) && matches(system_patterns, path) ? PATH_SYSTEM : PATH_APP;
}

static enum path_class look_up(const json_t *set_apart, const char *path)
{
    const char *name = json_string_value(json_object_get(set_apart, path));
    for (int i = 0; name && i < PATH_CLASSES; i++)
        if (strcmp(name, path_class_names[i]) == 0)
            return i;
    return PATH_APP;
}

enum path_class path_class_of(const json_t *set_apart, struct text path)
{
    if (!path.size || path.data[0] != '/')
        return PATH_OTHER;
    char *name = copy_bytes(path.data, path.size);
    enum path_class class = set_apart ? look_up(set_apart, name) : judge_by_name(name);
    free(name);
    return class;
}
