#include "tracer/inspect/mappings.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/launch/proc.h"

enum {
    LOWEST_ADDRESS = 0x100000 /* well clear of vm.mmap_min_addr and of NULL plus an offset */
};

/* "START-END rwxp OFFSET DEVICE INODE   PATH". There can be thousands, so no sscanf. */
static struct region parse_region(char *line)
{
    struct region region = {.start = strtoull(line, &line, 16), .facts = ""};
    region.end = strtoull(line + 1, &line, 16);
    region.is_readable = line[1] == 'r';
    region.is_writable = line[2] == 'w';
    region.is_code = line[3] == 'x';
    region.is_shared = line[4] == 's';
    region.file_offset = strtoull(line + 5, &line, 16);
    region.has_inode = strtoull(line + 1 + strcspn(line + 1, " "), &line, 10);
    region.path = line + strspn(line, " ");
    return region;
}

struct mappings mappings_read(pid_t tid, const char *file)
{
    char path[PROC_PATH_SIZE];
    struct mappings all = {.text = read_whole_file(proc_path(path, tid, "%s", file), &(size_t){0})};
    for (char *rest = all.text, *line; (line = strsep(&rest, "\n")) && rest;) {
        ARRAY_APPEND(all.regions, all.count, parse_region(line));
        /* Facts start with a capital, and addresses never do. */
        if (isupper((unsigned char)*rest))
            all.regions[all.count - 1].facts = rest;
        while (isupper((unsigned char)*rest) && strchr(rest, '\n'))
            rest = strchr(rest, '\n') + 1;
        rest[-1] = '\0';
    }
    return all;
}

void mappings_release(struct mappings *mappings)
{
    free(mappings->regions);
    free(mappings->text);
}

static int compare_with_region(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct region *region = item;
    return address < region->start ? -1 : address >= region->end;
}

const struct region *mappings_find(const struct mappings *mappings, uint64_t address)
{
    if (!mappings->regions)
        return NULL;
    return bsearch(&address, mappings->regions, mappings->count, sizeof *mappings->regions,
                   compare_with_region);
}

uint64_t mappings_free_page_below(const struct mappings *mappings, const struct region *region)
{
    while (region > mappings->regions && region[-1].end == region->start)
        region--;
    return region->start > LOWEST_ADDRESS ? region->start - getpagesize() : 0;
}

uint64_t mappings_free_page_above(const struct mappings *mappings, const struct region *region)
{
    const struct region *last = mappings->regions + mappings->count - 1;
    while (region < last && region[1].start == region->end)
        region++;
    return region < last && region->path[0] == '/' ? region->end : 0;
}

bool mapping_read_file(pid_t tid, const struct region *region, uint64_t address, void *bytes,
                       size_t size)
{
    char *path = format_string("/proc/%d/root%s", tid, region->path);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (file < 0)
        return false;
    /* The last page of a mapping may pass the end of its file. */
    memset(bytes, 0, size);
    bool read = pread(file, bytes, size, region->file_offset + (address - region->start)) > 0;
    close(file);
    return read;
}

int mapping_open_memory(pid_t tid)
{
    char path[PROC_PATH_SIZE];
    return open(proc_path(path, tid, "mem"), O_WRONLY | O_CLOEXEC);
}

bool mapping_write_code(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
    int memory = mapping_open_memory(tid);
    if (memory < 0)
        return false;
    bool written = pwrite(memory, bytes, size, address) == (ssize_t)size;
    close(memory);
    return written;
}
