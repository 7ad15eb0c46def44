#include "tracer/inspect/mappings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "tracer/inspect/proc.h"

enum {
    LOWEST_ADDRESS = 0x100000 /* well clear of vm.mmap_min_addr and of NULL plus an offset */
};

bool mapping_find(pid_t tid, uint64_t address, struct mapping *mapping)
{
    char path[PROC_PATH_SIZE];
    FILE *maps = fopen(proc_path(path, tid, "maps"), "re");
    if (!maps)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    mapping->end = LOWEST_ADDRESS;
    mapping->free_page_below = 0;
    bool reached = false;
    while (!reached && getline(&line, &capacity, maps) > 0) {
        uint64_t previous_end = mapping->end;
        char access[5];
        int path_at = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping->start,
                   &mapping->end, access, &mapping->file_offset, &path_at) != 4)
            break;
        if (mapping->start > previous_end && mapping->start > LOWEST_ADDRESS)
            mapping->free_page_below = mapping->start - getpagesize();
        line[strcspn(line, "\n")] = '\0';
        snprintf(mapping->path, sizeof mapping->path, "%s", line + path_at);
        mapping->is_file_code = strcmp(access, "r-xp") == 0 && mapping->path[0] == '/';
        reached = address < mapping->end;
    }
    free(line);
    fclose(maps);
    return reached && address >= mapping->start;
}

bool mapping_read_file(pid_t tid, const struct mapping *mapping, uint64_t address, void *bytes,
                       size_t size)
{
    char *path = format_string("/proc/%d/root%s", tid, mapping->path);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    free(path);
    if (file < 0)
        return false;
    /* The last page of a mapping may pass the end of its file. */
    memset(bytes, 0, size);
    bool read = pread(file, bytes, size, mapping->file_offset + (address - mapping->start)) > 0;
    close(file);
    return read;
}

bool mapping_write_code(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
    char path[PROC_PATH_SIZE];
    int memory = open(proc_path(path, tid, "mem"), O_WRONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    bool written = pwrite(memory, bytes, size, address) == (ssize_t)size;
    close(memory);
    return written;
}
