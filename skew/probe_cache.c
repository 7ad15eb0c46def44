#include "skew/probe_cache.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/embed.h"
#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/shell_quote.h"
#include "common/base/whole_file.h"
#include "skew/mpi_compiler.h"
#include "skew/quiet_command.h"

EMBED_FILE(clock_probe_source, "skew/probe/clock_probe.c");

enum {
    BUILD_TIME_LIMIT_S = 120
};

/* We run what we find in it, so nobody else may be able to write there. */
static char *own_directory(char *path)
{
    struct stat status;
    mkdir(path, 0700);
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)) && access(path, W_OK) == 0)
        return path;
    free(path);
    return NULL;
}

static char *cache_under(const char *variable, const char *below)
{
    const char *base = getenv(variable);
    if (!base || *base != '/')
        return NULL;
    char *parent = format_string("%s%s", base, below);
    mkdir(parent, 0700);
    char *path = own_directory(format_string("%s/lanltrace", parent));
    free(parent);
    return path;
}

/* Compute nodes often have a read-only home, and service accounts none. */
static char *cache_directory(void)
{
    char *path = cache_under("XDG_CACHE_HOME", "");
    if (!path)
        path = cache_under("HOME", "/.cache");
    return path ? path : own_directory(format_string("/tmp/lanltrace-cache-%u", geteuid()));
}

/* No device or inode number: hosts that share a home do not agree on those. */
static uint32_t add_identity(uint32_t sum, const char *program)
{
    struct stat status;
    char *real = program ? realpath(program, NULL) : NULL;
    if (real && stat(real, &status) == 0) {
        char *identity = format_string("%s %jd %jd\n", real, (intmax_t)status.st_size,
                                       (intmax_t)status.st_mtime);
        sum = libdeflate_crc32(sum, identity, strlen(identity));
        free(identity);
    }
    free(real);
    return sum;
}

static int make_entry(struct cached_probe *entry, const char *cache, const char *launcher,
                      struct error *error)
{
    size_t size = strlen(clock_probe_source);
    struct utsname system;
    uname(&system);
    char *directory = format_string("%s/probe-%s-%08x-%08x", cache, system.machine,
                                    add_identity(add_identity(0, launcher), entry->compiler),
                                    libdeflate_crc32(0, clock_probe_source, size));
    mkdir(directory, 0700);
    entry->source = format_string("%s/clock_probe.c", directory);
    entry->binary = format_string("%s/clock-probe", directory);
    free(directory);
    if (access(entry->source, R_OK) == 0)
        return 0;
    return replace_whole_file(entry->source, clock_probe_source, size, 0600, error);
}

int cached_probe_open(struct cached_probe *entry, const char *launcher, const char *program,
                      struct error *error)
{
    *entry = (struct cached_probe){0};
    char *path = path_find_program(launcher, NULL, ""), *cache = cache_directory();
    int result;
    if (!path) {
        result = error_set(error, "cannot find %s", launcher);
    } else if (!cache) {
        result = error_set(error, "no directory to keep it in: set XDG_CACHE_HOME to one of yours");
    } else {
        entry->compiler = mpi_compiler_for(path, program);
        result = make_entry(entry, cache, path, error);
    }
    free(cache);
    free(path);
    return result;
}

void cached_probe_release(struct cached_probe *entry)
{
    free(entry->compiler);
    free(entry->source);
    free(entry->binary);
    *entry = (struct cached_probe){0};
}

static int compile(const struct cached_probe *entry, char *output, const char *log,
                   struct error *error)
{
    char *command[] = {entry->compiler, "-o", output, entry->source, NULL};
    struct quiet_command build = {
        .command = command, .log = log, .time_limit_s = BUILD_TIME_LIMIT_S};
    enum quiet_command_outcome outcome = quiet_command_run(&build, error);
    if (outcome == QUIET_COMMAND_FAILED) {
        /* conda's mpicc names a compiler that is installed separately. The system's will do. */
        build.environment =
            (const char *const[]){"OMPI_CC", "cc", "MPICH_CC", "cc", "I_MPI_CC", "cc", NULL};
        outcome = quiet_command_run(&build, error);
    }
    return outcome == QUIET_COMMAND_DONE ? 0 : -1;
}

/* Jobs that start together each build their own, and the renames decide: no lock can go stale. */
int cached_probe_build(const struct cached_probe *entry, const char *log, struct error *error)
{
    if (access(entry->binary, F_OK) == 0)
        return 0;
    if (!entry->compiler)
        return error_set(error, "there is no mpicc beside the launcher or on PATH");
    char *scratch = format_string("%s.XXXXXX", entry->binary);
    int result = mkdtemp(scratch) ? 0 : error_set_errno(error, "cannot make %s", scratch);
    char *output = format_string("%s/new", scratch);
    if (result == 0)
        result = compile(entry, output, log, error);
    if (result == 0 && rename(output, entry->binary) != 0)
        result = error_set_errno(error, "%s made no program", entry->compiler);
    unlink(output);
    rmdir(scratch);
    free(output);
    free(scratch);
    return result;
}

char *cached_probe_build_command(const struct cached_probe *entry)
{
    char *compiler = entry->compiler ? entry->compiler : "mpicc";
    return shell_join((char *[]){compiler, "-o", entry->binary, entry->source, NULL});
}
