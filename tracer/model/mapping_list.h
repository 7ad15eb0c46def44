/* The files that one process has mapped. Knows nothing of ptrace or /proc. */
#pragma once

#include "tracer/model/open_file.h"

struct file_mapping {
    uint64_t start, end, file_offset;
    struct open_file *file; /* a reference */
    bool is_shared;
    bool is_inherited; /* another process made it */
    bool is_watched;
    int64_t read_at;          /* when the kernel was last asked about it; 0 for never */
    uint64_t resident, dirty; /* then */
    uint64_t touched, dirtied;
};

struct mapping_list {           /* all zeros is empty */
    struct file_mapping *items; /* in falling order, as the kernel mostly gives out addresses */
    size_t count, capacity;
    int64_t next_reading, last_look; /* times, or 0; for the owner */
};

/* Those from *first to before the result lie partly in the range. */
size_t mapping_list_find(const struct mapping_list *list, uint64_t start, uint64_t end,
                         size_t *first);
/* Takes over its reference. The range must be free. */
void mapping_list_add(struct mapping_list *list, struct file_mapping mapping);
/* Makes two of the one that spans the address, if any, and shares its figures between them. The
 * upper one is not watched. */
void mapping_list_split(struct mapping_list *list, uint64_t address);
void mapping_list_remove(struct mapping_list *list, size_t first, size_t end);
void mapping_list_release(struct mapping_list *list);
