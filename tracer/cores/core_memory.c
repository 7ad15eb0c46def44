#include "tracer/cores/core_memory.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/launch/proc.h"

enum { /* the bits of coredump_filter */
    KEEP_ANONYMOUS_PRIVATE = 1 << 0,
    KEEP_ANONYMOUS_SHARED = 1 << 1,
    KEEP_FILE_PRIVATE = 1 << 2,
    KEEP_FILE_SHARED = 1 << 3,
    KEEP_ELF_HEADERS = 1 << 4,
    KEEP_HUGE_PRIVATE = 1 << 5,
    KEEP_HUGE_SHARED = 1 << 6,
};

#define BATCH_SIZE (BATCH_PAGES * CORE_PAGE_SIZE)

enum {
    BATCH_PAGES = 256,
    PAGEMAP_IN_USE_SHIFT = 62, /* two bits: present, swapped */
};

static uint64_t size_to_save(const struct segment *segment, const struct region *region,
                             unsigned filter)
{
    uint64_t size = segment->end - segment->start;
    const char *facts = region->facts, *flags = strstr(facts, "VmFlags:");
    if (strcmp(region->path, "[vdso]") == 0)
        return size;
    if (!flags || strstr(flags, " dd") || strstr(flags, " io"))
        return 0;
    if (strstr(flags, " ht"))
        return filter & (region->is_shared ? KEEP_HUGE_SHARED : KEEP_HUGE_PRIVATE) ? size : 0;
    if (region->is_shared)
        return filter & (segment->file ? KEEP_FILE_SHARED : KEEP_ANONYMOUS_SHARED) ? size : 0;
    bool was_written = proc_field(facts, "\nAnonymous:", 10) || proc_field(facts, "\nSwap:", 10);
    /* A debugger should see the file's code, rather than the sites that the fast path rewrote. */
    bool is_files_code = segment->file && segment->permissions == (PF_R | PF_X);
    if (was_written && !is_files_code && filter & KEEP_ANONYMOUS_PRIVATE)
        return size;
    if (segment->is_anonymous || !(segment->permissions & PF_R))
        return 0;
    if (filter & KEEP_FILE_PRIVATE)
        return size;
    return segment->file_offset == 0 && filter & KEEP_ELF_HEADERS ? CORE_PAGE_SIZE : 0;
}

static struct segment make_segment(const struct region *region, unsigned filter)
{
    char *name = region->path;
    struct segment segment = {
        .start = region->start,
        .end = region->end,
        .file_offset = region->file_offset,
        .permissions =
            region->is_readable * PF_R | region->is_writable * PF_W | region->is_code * PF_X,
        .is_anonymous = !region->has_inode && !region->is_shared && strcmp(name, "[vdso]") != 0,
        .file = name[0] == '/' && !proc_drop_deleted_mark(name) ? name : NULL};
    segment.saved_size = size_to_save(&segment, region, filter);
    return segment;
}

struct core_memory core_memory_survey(pid_t tid)
{
    char path[PROC_PATH_SIZE], setting[16];
    proc_read(proc_path(path, tid, "coredump_filter"), setting, sizeof setting);
    unsigned filter = strtoul(setting, NULL, 16);
    struct core_memory memory = {.tid = tid, .mappings = mappings_read(tid, "smaps")};
    for (size_t i = 0; i < memory.mappings.count; i++)
        ARRAY_APPEND(memory.segments, memory.count,
                     make_segment(&memory.mappings.regions[i], filter));
    return memory;
}

void core_memory_release(struct core_memory *memory)
{
    free(memory->segments);
    mappings_release(&memory->mappings);
}

int core_output_add(struct core_output *output, const void *bytes, size_t size, struct error *error)
{
    if (size > output->room)
        return error_set(error, "it is larger than the core limit (ulimit -c)");
    output->room -= size;
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(output->fd, (const char *)bytes + done, size - done, output->offset));
        if (written < 0)
            return error_set_errno(error, "it cannot be written");
        done += written;
        output->offset += written;
    }
    return 0;
}

struct source {
    int memory, page_map;
    char *batch;
};

/* What cannot be read counts as zeros, as in the kernel's cores. */
static void read_pages(const struct source *source, uint64_t address, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(source->memory, source->batch + done, size - done, address + done);
        if (got <= 0)
            memset(source->batch + done, 0, got = getpagesize());
        done += got;
    }
}

/* Reading a large, sparse mapping would have the kernel make tables for all of it. */
static bool is_untouched(const struct source *source, uint64_t address, size_t size)
{
    uint64_t entries[BATCH_PAGES], all = 0;
    size_t count = size / CORE_PAGE_SIZE;
    if (pread(source->page_map, entries, count * sizeof *entries,
              address / CORE_PAGE_SIZE * sizeof *entries) != (ssize_t)(count * sizeof *entries))
        return false;
    for (size_t i = 0; i < count; i++)
        all |= entries[i];
    return !(all >> PAGEMAP_IN_USE_SHIFT);
}

static bool is_zeros(const char *page)
{
    return !page[0] && memcmp(page, page + 1, CORE_PAGE_SIZE - 1) == 0;
}

static int add_sparsely(struct core_output *output, const char *bytes, size_t size,
                        struct error *error)
{
    for (size_t start = 0, end; start < size; start = end) {
        bool is_hole = is_zeros(bytes + start);
        for (end = start + CORE_PAGE_SIZE; end < size && is_zeros(bytes + end) == is_hole;)
            end += CORE_PAGE_SIZE;
        if (is_hole)
            output->offset += end - start;
        else if (core_output_add(output, bytes + start, end - start, error) < 0)
            return -1;
    }
    return 0;
}

static int copy_segment(const struct source *source, const struct segment *segment,
                        struct core_output *output, struct error *error)
{
    for (uint64_t done = 0; done < segment->saved_size; done += BATCH_SIZE) {
        uint64_t left = segment->saved_size - done;
        size_t size = left < BATCH_SIZE ? left : BATCH_SIZE;
        if (monotonic_ns() > output->deadline)
            return error_set(error, "it takes longer than --crash-timeout allows");
        if (segment->is_anonymous && is_untouched(source, segment->start + done, size)) {
            output->offset += size;
            continue;
        }
        read_pages(source, segment->start + done, size);
        if (add_sparsely(output, source->batch, size, error) < 0)
            return -1;
    }
    return 0;
}

int core_memory_copy(const struct core_memory *memory, struct core_output *output,
                     struct error *error)
{
    char path[PROC_PATH_SIZE];
    int fd = open(proc_path(path, memory->tid, "mem"), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "its memory cannot be read");
    struct source source = {fd, open(proc_path(path, memory->tid, "pagemap"), O_RDONLY | O_CLOEXEC),
                            allocate(BATCH_SIZE)};
    int result = 0;
    for (size_t i = 0; result == 0 && i < memory->count; i++)
        result = copy_segment(&source, &memory->segments[i], output, error);
    /* Once the process is dead, every read gives nothing, which would pass for zeros. */
    if (result == 0 && pread(fd, source.batch, 1, memory->segments[0].start) == 0)
        result = error_set(error, "the rank was killed meanwhile");
    if (result == 0 && ftruncate(output->fd, output->offset) != 0)
        result = error_set_errno(error, "it cannot be written");
    free(source.batch);
    if (source.page_map >= 0)
        close(source.page_map);
    close(fd);
    return result;
}
