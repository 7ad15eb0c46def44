#include "common/elf/kept_module.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/elf/elf_file.h"
#include "common/format/run_directory.h"

#define CODE_DIRECTORY "%s/" RUN_RECORDS "/code"

uint64_t code_module_hash(const struct code_module *module)
{
    uint64_t hash = hash_bytes(0, module->build_id, strlen(module->build_id));
    return hash_bytes(hash, module->path, strlen(module->path));
}

char *kept_module_path(const char *run_directory, const struct code_module *module)
{
    return format_string(CODE_DIRECTORY "/%016" PRIx64, run_directory, code_module_hash(module));
}

static bool is_seen_by_us(pid_t pid, const char *prefix, const char *path)
{
    char *theirs = format_string("/proc/%d/%s%s", pid, prefix, path);
    char *ours = format_string("/proc/self/%s%s", prefix, path);
    struct stat a, b;
    bool is_same = stat(theirs, &a) == 0 && stat(ours, &b) == 0 && a.st_dev == b.st_dev &&
                   a.st_ino == b.st_ino;
    free(theirs);
    free(ours);
    return is_same;
}

static bool write_part(int fd, const char *image, size_t start, size_t end)
{
    for (ssize_t written; start < end; start += written)
        if ((written = pwrite(fd, image + start, end - start, (off_t)start)) <= 0)
            return false;
    return true;
}

/* The code and the data are most of a large library, and naming needs neither: they become holes.
 */
static bool write_without_contents(int fd, Elf *elf)
{
    size_t size, done = 0;
    const char *image = elf_rawfile(elf, &size);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; image && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
            !(header.sh_flags & SHF_ALLOC) || header.sh_offset < done || header.sh_offset > size ||
            header.sh_size > size - header.sh_offset)
            continue;
        if (!write_part(fd, image, done, header.sh_offset))
            return false;
        done = header.sh_offset + header.sh_size;
    }
    return image && write_part(fd, image, done, size);
}

static void copy_module(const char *from, const char *to)
{
    char *draft = NULL;
    Elf *elf = elf_file_open(from);
    int fd = elf ? draft_create(to, 0600, &draft) : -1;
    bool is_whole = fd >= 0 && write_without_contents(fd, elf);
    if (fd >= 0 && close(fd) == 0 && is_whole)
        rename(draft, to);
    draft_discard(draft);
    elf_end(elf);
}

void kept_module_save(const char *run_directory, pid_t pid, const struct code_module *module)
{
    if (!module->path || module->path[0] != '/' ||
        (is_seen_by_us(pid, "ns/mnt", "") && is_seen_by_us(pid, "root", "")) ||
        is_seen_by_us(pid, "root", module->path))
        return;
    char *directory = format_string(CODE_DIRECTORY, run_directory);
    char *from = format_string("/proc/%d/root%s", pid, module->path);
    char *to = kept_module_path(run_directory, module);
    mkdir(directory, 0700);
    /* The empty file tells the other ranks that one is at it. */
    int claim = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (claim >= 0) {
        close(claim);
        copy_module(from, to);
    }
    free(to);
    free(from);
    free(directory);
}
